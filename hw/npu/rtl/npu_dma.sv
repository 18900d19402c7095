// Moves one tensor at a time between DRAM and a buffer, where its lines are packed end to end.
// A burst never spans two lines, and only Credits bursts may be outstanding.
module npu_dma import npu_pkg::*; #(
  parameter int unsigned Credits = 2
) (
  input  logic      clk_i,
  input  logic      rst_ni,
  input  logic      start_i,
  input  tensor_t   tensor_i,
  input  buffer_e   buffer_i,  // results are stored, and the other two are loaded
  input  logic      slot_i,
  output logic      busy_o,
  output logic      burst_valid_o,
  output burst_t    burst_o,
  input  logic      beat_i,
  input  logic      last_beat_i,
  input  word_t     rdata_i,
  output sram_req_t sram_o     // has the highest priority, because DRAM's data cannot wait
);

  tensor_t                  tensor_q;
  buffer_e                  buffer_q;
  logic                     slot_q, issuing, storing;
  offset_t                  offset_q;
  dram_addr_t               addr_q;
  logic [$clog2(Credits):0] outstanding_q;
  dim_t                     index[2];
  logic [1:0]               unused_last;
  dim_t                     unused_row;

  npu_loops #(.Depth(2)) u_bursts (
    .clk_i, .rst_ni, .start_i, .advance_i(burst_valid_o),
    .limit_i('{tensor_q.line_words, tensor_q.lines}), .step_i('{dim_t'(BurstWords), 16'd1}),
    .index_o(index), .last_o(unused_last), .active_o(issuing)
  );

  assign unused_row    = tensor_q.dram_row;
  assign storing       = buffer_q == BufferResult;
  assign busy_o        = issuing || outstanding_q != '0;
  assign burst_valid_o = issuing && int'(outstanding_q) < Credits;
  assign burst_o = '{
    write: storing, addr: addr_q, words: 5'(smaller(tensor_q.line_words - index[0], dim_t'(BurstWords)))
  };
  assign sram_o = '{valid: beat_i, write: !storing, buffer: buffer_q, slot: slot_q, offset: offset_q, wdata: rdata_i};

  always_ff @(posedge clk_i) begin
    if (!rst_ni) outstanding_q <= '0;
    else if (burst_valid_o != last_beat_i) outstanding_q <= burst_valid_o ? outstanding_q + 1'b1 : outstanding_q - 1'b1;

    if (start_i) begin
      tensor_q <= tensor_i;
      buffer_q <= buffer_i;
      slot_q   <= slot_i;
      offset_q <= '0;
      addr_q   <= dram_addr_t'(tensor_i.dram_row * DramRowWords);
    end else begin
      if (beat_i) offset_q <= offset_q + 1'b1;
      if (burst_valid_o) addr_q <= addr_q + dram_addr_t'(BurstWords);
    end
  end

  // A second transfer would take over the first one's data.
  StartOnlyWhenIdle: assert property (@(posedge clk_i) disable iff (!rst_ni) start_i |-> !busy_o);

endmodule
