// Queues a unit's results and writes them to consecutive words, so that a lost bank does not lose a result.
module npu_writer import npu_pkg::*; (
  input  logic      clk_i,
  input  logic      rst_ni,
  input  logic      start_i,
  input  logic      slot_i,
  input  logic      push_i,
  input  word_t     wdata_i,
  output logic      room_o,  // for the results already in the unit's pipeline, and one more
  output logic      empty_o,
  output sram_req_t sram_o,
  input  logic      gnt_i
);

  logic [2:0] count;
  word_t      head;
  offset_t    offset_q;

  npu_fifo #(.Width($bits(word_t)), .Depth(4)) u_results (
    .clk_i, .rst_ni, .push_i, .wdata_i, .pop_i(gnt_i), .rdata_o(head), .count_o(count)
  );

  assign room_o  = count <= 3'd1;
  assign empty_o = count == '0;
  assign sram_o  = result_write(!empty_o, slot_i, offset_q, head);

  always_ff @(posedge clk_i) begin
    if (start_i) offset_q <= '0;
    else if (gnt_i) offset_q <= offset_q + 1'b1;
  end

endmodule
