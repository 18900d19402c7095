// 64 multipliers with their accumulators, as 16 words. Each step adds the outer product of up to four input words
// and up to 16 weights. The tile's shape decides which pair of operands reaches each multiplier.
module npu_mac_array import npu_pkg::*; #(
  parameter bit ShadowAccumulators = 1'b0
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic [1:0] tile_i,
  input  logic       step_i,  // the operands follow in the next cycle
  input  logic       first_i,
  input  logic       last_i,
  input  word_t      inputs_i [4],
  input  word_t      weights_i[4],
  output logic       summed_o,  // the tile's sums can be read from the next cycle
  input  logic [3:0] word_i,    // filter * input words in the tile + input word
  output int         sums_o[Lanes]
);

  localparam int unsigned Words = 16;

  logic [1:0] valid_q, first_q, last_q;
  word_t      inputs_q[4], weights_q[4];

  always_ff @(posedge clk_i) begin
    valid_q   <= rst_ni ? {valid_q[0], step_i} : '0;
    first_q   <= {first_q[0], first_i};
    last_q    <= {last_q[0], last_i};
    inputs_q  <= inputs_i;
    weights_q <= weights_i;
  end

  assign summed_o = valid_q[1] && last_q[1];

  function automatic int accumulate(int sum, logic [3:0] word, logic [1:0] lane);
    logic [3:0] filter = word >> tile_i;
    logic [1:0] column = 2'(word - (filter << tile_i));
    byte        value = inputs_q[column][lane];
    byte        weight = weights_q[filter[3:2]][filter[1:0]];
    return (first_q[1] ? 0 : sum) + value * weight;
  endfunction

  int sums_q[Words][Lanes];

  always_ff @(posedge clk_i) begin
    if (valid_q[1]) begin
      for (int w = 0; w < Words; w++) begin
        for (int l = 0; l < Lanes; l++) sums_q[w][l] <= accumulate(sums_q[w][l], 4'(w), 2'(l));
      end
    end
  end

  if (ShadowAccumulators) begin : gen_shadow
    int shadow_q[Words][Lanes];

    always_ff @(posedge clk_i) begin
      if (summed_o) begin
        for (int w = 0; w < Words; w++) begin
          for (int l = 0; l < Lanes; l++) shadow_q[w][l] <= accumulate(sums_q[w][l], 4'(w), 2'(l));
        end
      end
    end

    assign sums_o = shadow_q[word_i];
  end else begin : gen_direct
    assign sums_o = sums_q[word_i];
  end

endmodule
