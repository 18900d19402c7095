// Nested loop counters, innermost first. Each runs from zero to below its limit, in its own steps.
module npu_loops import npu_pkg::*; #(
  parameter int unsigned Depth = 2
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             start_i,
  input  logic             advance_i,
  input  dim_t             limit_i[Depth],
  input  dim_t             step_i [Depth],
  output dim_t             index_o[Depth],
  output logic [Depth-1:0] last_o,  // bit i: this is the last iteration of loops 0 to i
  output logic             active_o
);

  dim_t index_q[Depth];
  logic active_q;

  always_comb begin
    automatic logic last = 1'b1;
    for (int i = 0; i < Depth; i++) begin
      last &= index_q[i] + step_i[i] >= limit_i[i];
      last_o[i] = last;
    end
  end

  logic [Depth-1:0] moves;
  assign moves = Depth'({last_o, 1'b1});

  always_ff @(posedge clk_i) begin
    if (!rst_ni || start_i) begin
      active_q <= rst_ni;
      for (int i = 0; i < Depth; i++) index_q[i] <= '0;
    end else if (advance_i) begin
      active_q <= !last_o[Depth-1];
      for (int i = 0; i < Depth; i++) begin
        if (moves[i]) index_q[i] <= last_o[i] ? '0 : index_q[i] + step_i[i];
      end
    end
  end

  assign index_o  = index_q;
  assign active_o = active_q;

  // An iteration past the end would touch memory outside the block.
  AdvanceOnlyWhileActive: assert property (@(posedge clk_i) disable iff (!rst_ni) advance_i |-> active_q);

endmodule
