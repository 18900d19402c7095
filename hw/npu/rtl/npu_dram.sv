// A DRAM channel with one open row. Bursts travel for Latency cycles, queue, and are served in order at a word
// a cycle. A burst outside the open row first waits for precharge and activation. The harness holds the cells.
module npu_dram import npu_pkg::*; #(
  parameter int unsigned Latency = 12,
  parameter int unsigned RowMissCycles = 20
) (
  input  logic   clk_i,
  input  logic   rst_ni,
  input  logic   burst_valid_i,
  input  burst_t burst_i,
  output logic   beat_o,  // a read's word is on rdata_o; a write's word is due on wdata_i in the next cycle
  output logic   last_beat_o,
  output word_t  rdata_o,
  input  word_t  wdata_i,
  output logic   row_miss_o,
  output logic   opening_o
);

  import "DPI-C" function int npu_dram_read(input int addr);
  import "DPI-C" function void npu_dram_write(input int addr, input int data);

  localparam int unsigned ColumnBits = $clog2(DramRowWords);

  logic [Latency-1:0] link_valid_q;
  burst_t             link_q[Latency];
  burst_t             head;
  logic [2:0]         queued;
  logic               serve, finish;

  always_ff @(posedge clk_i) begin
    link_valid_q <= rst_ni ? Latency'({link_valid_q, burst_valid_i}) : '0;
    link_q[0]    <= burst_i;
    for (int i = 1; i < Latency; i++) link_q[i] <= link_q[i-1];
  end

  npu_fifo #(.Width($bits(burst_t)), .Depth(4)) u_bursts (
    .clk_i, .rst_ni, .push_i(link_valid_q[Latency-1]), .wdata_i(link_q[Latency-1]),
    .pop_i(finish), .rdata_o(head), .count_o(queued)
  );

  logic                                   row_open_q;
  logic [$bits(dram_addr_t)-1:ColumnBits] row_q, row;
  logic [$clog2(RowMissCycles)-1:0]       opening_q;
  logic [4:0]                             word_q;
  logic [1:0]                             writing_q;
  dram_addr_t                             addr, write_addr_q[2];

  assign addr       = head.addr + dram_addr_t'(word_q);
  assign row        = addr[$bits(dram_addr_t)-1:ColumnBits];
  assign opening_o  = queued != '0 && !(row_open_q && row == row_q);
  assign row_miss_o = opening_o && int'(opening_q) == RowMissCycles - 1;
  assign serve      = queued != '0 && !opening_o;
  assign finish     = serve && word_q + 1'b1 == head.words;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      row_open_q  <= 1'b0;
      opening_q   <= '0;
      word_q      <= '0;
      writing_q   <= '0;
      beat_o      <= 1'b0;
      last_beat_o <= 1'b0;
    end else begin
      if (opening_o) opening_q <= row_miss_o ? '0 : opening_q + 1'b1;
      if (row_miss_o) {row_open_q, row_q} <= {1'b1, row};
      if (serve) word_q <= finish ? '0 : word_q + 1'b1;
      if (serve && !head.write) rdata_o <= npu_dram_read(int'(addr));
      if (writing_q[1]) npu_dram_write(int'(write_addr_q[1]), wdata_i);
      writing_q   <= {writing_q[0], serve && head.write};
      beat_o      <= serve;
      last_beat_o <= finish;
    end
    write_addr_q[0] <= addr;
    write_addr_q[1] <= write_addr_q[0];
  end

endmodule
