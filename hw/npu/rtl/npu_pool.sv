// The maximum or the mean of each window, reading a word a cycle. A mean goes through a serial divider while the
// next window is read; that window's last read waits for the divider.
module npu_pool import npu_pkg::*; (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       start_i,
  input  block_t     block_i,  // this and the slot hold from the cycle after the start
  input  logic       slot_i,
  output logic       busy_o,
  output sram_req_t  sram_o [2],  // the result, the input
  input  logic [1:0] gnt_i,
  input  word_t      rdata_i[2],
  output logic       stall_divider_o
);

  localparam int unsigned TapX = 0, TapY = 1, OutX = 2, OutY = 3, Channel = 4;
  localparam word_t SignBits = {Lanes{8'h80}};  // flipping them orders signed values as unsigned ones

  dim_t       index[5];
  dim_t       offset;
  logic [4:0] last;
  logic       active, averaging, room, empty, dividing, divided;
  logic       valid_q, first_q, last_q;

  npu_loops #(.Depth(5)) u_reads (
    .clk_i, .rst_ni, .start_i, .advance_i(gnt_i[1]),
    .limit_i('{block_i.window, block_i.window, block_i.out_width, block_i.out_height, block_i.channels}),
    .step_i('{default: 16'd1}), .index_o(index), .last_o(last), .active_o(active)
  );

  assign averaging       = block_i.op == OpAvgPool;
  assign stall_divider_o = active && averaging && last[TapY] && (dividing || (valid_q && last_q));
  assign offset = (index[Channel] * block_i.height + index[OutY] * block_i.stride + index[TapY]) * block_i.width
                  + index[OutX] * block_i.stride + index[TapX];
  assign sram_o[1] = sram_read(active && room && !stall_divider_o, BufferInput, slot_i, offset_t'(offset));

  dim_t  reduced_d[Lanes], reduced_q[Lanes];
  word_t values, maxima, means;

  assign values = rdata_i[1] ^ SignBits;

  always_comb begin
    for (int l = 0; l < Lanes; l++) begin
      automatic dim_t value = dim_t'(values[l]);
      automatic dim_t so_far = first_q ? '0 : reduced_q[l];
      reduced_d[l] = averaging ? so_far + value : so_far > value ? so_far : value;
      maxima[l]    = 8'(reduced_d[l]);
    end
  end

  always_ff @(posedge clk_i) begin
    valid_q <= rst_ni && gnt_i[1];
    first_q <= index[TapX] == '0 && index[TapY] == '0;
    last_q  <= last[TapY];
    if (valid_q) reduced_q <= reduced_d;
  end

  npu_divider u_divider (
    .clk_i, .rst_ni, .start_i(averaging && valid_q && last_q), .dividends_i(reduced_d),
    .divisor_i(block_i.window * block_i.window), .busy_o(dividing), .done_o(divided), .quotients_o(means)
  );

  npu_writer u_writer (
    .clk_i, .rst_ni, .start_i, .slot_i, .push_i(averaging ? divided : valid_q && last_q),
    .wdata_i((averaging ? means : maxima) ^ SignBits),
    .room_o(room), .empty_o(empty), .sram_o(sram_o[0]), .gnt_i(gnt_i[0])
  );

  assign busy_o = active || valid_q || dividing || divided || !empty;

  logic unused;
  assign unused = ^{block_i, last, offset};

endmodule
