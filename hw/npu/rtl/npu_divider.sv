// A restoring divider for each lane, giving one bit of an 8-bit quotient a cycle.
module npu_divider import npu_pkg::*; (
  input  logic  clk_i,
  input  logic  rst_ni,
  input  logic  start_i,
  input  dim_t  dividends_i[Lanes],  // each below 256 times the divisor
  input  dim_t  divisor_i,
  output logic  busy_o,
  output logic  done_o,
  output word_t quotients_o
);

  dim_t       remainders_q[Lanes];
  dim_t       trial_q;
  logic [7:0] bit_q;  // one-hot: the quotient's bit that is being decided

  assign busy_o = bit_q != '0;

  always_ff @(posedge clk_i) begin
    bit_q  <= rst_ni ? {start_i, bit_q[7:1]} : '0;
    done_o <= rst_ni && bit_q[0];
    if (start_i) begin
      remainders_q <= dividends_i;
      trial_q      <= divisor_i << 7;
    end else if (busy_o) begin
      trial_q <= trial_q >> 1;
      for (int l = 0; l < Lanes; l++) begin
        quotients_o[l] <= {quotients_o[l][6:0], remainders_q[l] >= trial_q};
        if (remainders_q[l] >= trial_q) remainders_q[l] <= remainders_q[l] - trial_q;
      end
    end
  end

  // A second division would overwrite the first one's remainders.
  StartOnlyWhenIdle: assert property (@(posedge clk_i) disable iff (!rst_ni) start_i |-> !busy_o);

endmodule
