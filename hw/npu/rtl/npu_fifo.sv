// A first-in, first-out queue. Depth is a power of two.
module npu_fifo #(
  parameter int unsigned Width = 32,
  parameter int unsigned Depth = 4
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  input  logic                   push_i,
  input  logic [Width-1:0]       wdata_i,
  input  logic                   pop_i,
  output logic [Width-1:0]       rdata_o,
  output logic [$clog2(Depth):0] count_o
);

  localparam int unsigned IndexWidth = $clog2(Depth);

  logic [Width-1:0]    entries_q[Depth];
  logic [IndexWidth:0] head_q, tail_q;

  assign count_o = tail_q - head_q;
  assign rdata_o = entries_q[head_q[IndexWidth-1:0]];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      head_q <= '0;
      tail_q <= '0;
    end else begin
      if (push_i) tail_q <= tail_q + 1'b1;
      if (pop_i) head_q <= head_q + 1'b1;
    end
    if (push_i) entries_q[tail_q[IndexWidth-1:0]] <= wdata_i;
  end

  // The producer must respect back-pressure.
  NoOverflow: assert property (@(posedge clk_i) disable iff (!rst_ni) push_i |-> !count_o[IndexWidth]);
  // The consumer must wait for an entry.
  NoUnderflow: assert property (@(posedge clk_i) disable iff (!rst_ni) pop_i |-> count_o != '0);

endmodule
