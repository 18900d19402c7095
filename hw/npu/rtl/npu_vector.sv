// Element-wise operations, a word a cycle: read, compute, queue, write.
module npu_vector import npu_pkg::*; (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       start_i,
  input  block_t     block_i,  // this and the slot hold from the cycle after the start
  input  logic       slot_i,
  output logic       busy_o,
  output sram_req_t  sram_o [3],  // the result, the first operand, the second
  input  logic [2:0] gnt_i,
  input  word_t      rdata_i[3]
);

  dim_t       index[1];
  logic [1:0] wanted, req, valid_q;
  logic       active, fire, room, empty, unused_last;
  word_t      result_d, result_q;

  npu_loops #(.Depth(1)) u_words (
    .clk_i, .rst_ni, .start_i, .advance_i(fire),
    .limit_i('{block_i.channels * block_i.height * block_i.width}), .step_i('{16'd1}),
    .index_o(index), .last_o(unused_last), .active_o(active)
  );

  assign wanted    = active && room ? {block_i.op != OpRelu, 1'b1} : '0;
  assign sram_o[1] = sram_read(req[0], BufferInput, slot_i, offset_t'(index[0]));
  assign sram_o[2] = sram_read(req[1], BufferWeight, slot_i, offset_t'(index[0]));

  npu_gather #(.Ports(2)) u_gather (.clk_i, .rst_ni, .wanted_i(wanted), .req_o(req), .gnt_i(gnt_i[2:1]), .fire_o(fire));

  function automatic logic [7:0] operate(byte a, byte b);
    unique case (block_i.op)
      OpAdd:   return saturate(int'(a) + int'(b));
      OpMul:   return saturate((a * b) >>> 7);
      default: return a < 0 ? '0 : a;
    endcase
  endfunction

  always_comb begin
    for (int l = 0; l < Lanes; l++) result_d[l] = operate(rdata_i[1][l], rdata_i[2][l]);
  end

  always_ff @(posedge clk_i) begin
    valid_q  <= rst_ni ? {valid_q[0], fire} : '0;
    result_q <= result_d;
  end

  npu_writer u_writer (
    .clk_i, .rst_ni, .start_i, .slot_i, .push_i(valid_q[1]), .wdata_i(result_q),
    .room_o(room), .empty_o(empty), .sram_o(sram_o[0]), .gnt_i(gnt_i[0])
  );

  assign busy_o = active || valid_q != '0 || !empty;

  logic unused_block;
  assign unused_block = ^block_i;

endmodule
