// Convolutions and matrix products, a tile of results at a time. A matrix product is a 1x1 convolution.
// A tile takes a step for each term of its sums, and then drains at a word a cycle. Without shadow accumulators
// the next tile waits for the drain; with them, only its last step does.
module npu_mac import npu_pkg::*; #(
  parameter bit ShadowAccumulators = 1'b0
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       start_i,
  input  block_t     block_i,  // this and the slot hold from the cycle after the start
  input  logic       slot_i,
  output logic       busy_o,
  output sram_req_t  sram_o [9],  // the result, four input words, four weight words
  input  logic [8:0] gnt_i,
  input  word_t      rdata_i[9],
  output logic       step_o,
  output logic       stall_drain_o
);

  // Steps

  localparam int unsigned TapX = 0, TapY = 1, Channel = 2, Filter = 3, OutX = 4, OutY = 5;

  dim_t       index[6];
  dim_t       tile_words, tile_filters, words, filters, term, input_offset, weight_offset;
  logic [5:0] last;
  logic [7:0] wanted, req;
  logic       active, tile_waiting_q, blocked;

  assign tile_words   = 16'd1 << block_i.tile;
  assign tile_filters = 16'd16 >> block_i.tile;

  npu_loops #(.Depth(6)) u_steps (
    .clk_i, .rst_ni, .start_i, .advance_i(step_o),
    .limit_i('{block_i.window, block_i.window, block_i.channels, block_i.filters, block_i.out_width,
               block_i.out_height}),
    .step_i('{16'd1, 16'd1, 16'd1, tile_filters, tile_words, 16'd1}),
    .index_o(index), .last_o(last), .active_o(active)
  );

  // A tile at the edge of the block is partial.
  assign words   = smaller(tile_words, block_i.out_width - index[OutX]);
  assign filters = smaller(tile_filters, block_i.filters - index[Filter]);
  assign blocked = tile_waiting_q && (!ShadowAccumulators || last[Channel]);

  assign term          = (index[Channel] * block_i.window + index[TapY]) * block_i.window + index[TapX];
  assign weight_offset = term * ((block_i.filters + 16'd3) >> 2) + (index[Filter] >> 2);
  assign input_offset  = (index[Channel] * block_i.height + index[OutY] * block_i.stride + index[TapY]) * block_i.width
                         + index[OutX] * block_i.stride + index[TapX];

  word_t inputs[4], weights[4];

  for (genvar i = 0; i < 4; i++) begin : gen_operand
    assign wanted[i]   = active && !blocked && dim_t'(i) < words;
    assign wanted[4+i] = active && !blocked && dim_t'(i * Lanes) < filters;
    assign sram_o[1+i] = sram_read(req[i], BufferInput, slot_i, offset_t'(input_offset + dim_t'(i) * block_i.stride));
    assign sram_o[5+i] = sram_read(req[4+i], BufferWeight, slot_i, offset_t'(weight_offset + dim_t'(i)));
    assign inputs[i]   = rdata_i[1+i];
    assign weights[i]  = rdata_i[5+i];
  end

  npu_gather #(.Ports(8)) u_gather (
    .clk_i, .rst_ni, .wanted_i(wanted), .req_o(req), .gnt_i(gnt_i[8:1]), .fire_o(step_o)
  );

  // Sums and their drain

  dim_t       drain[2];
  dim_t       drain_words_q, drain_filters_q, drain_offset_q, plane;
  logic [1:0] drain_last;
  logic       summed, draining;
  int         sums[Lanes];
  word_t      result;

  npu_mac_array #(.ShadowAccumulators(ShadowAccumulators)) u_array (
    .clk_i, .rst_ni, .tile_i(block_i.tile[1:0]), .step_i(step_o), .first_i(term == '0), .last_i(last[Channel]),
    .inputs_i(inputs), .weights_i(weights), .summed_o(summed),
    .word_i(4'((drain[1] << block_i.tile) + drain[0])), .sums_o(sums)
  );

  npu_loops #(.Depth(2)) u_drain (
    .clk_i, .rst_ni, .start_i(summed), .advance_i(gnt_i[0]),
    .limit_i('{drain_words_q, drain_filters_q}), .step_i('{16'd1, 16'd1}),
    .index_o(drain), .last_o(drain_last), .active_o(draining)
  );

  always_comb begin
    for (int l = 0; l < Lanes; l++) result[l] = saturate(sums[l] >>> block_i.shift);
  end

  assign plane     = block_i.out_height * block_i.out_width;
  assign sram_o[0] = result_write(draining, slot_i, offset_t'(drain_offset_q + drain[1] * plane + drain[0]), result);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || (gnt_i[0] && drain_last[1])) begin
      tile_waiting_q <= 1'b0;
    end else if (step_o && last[Channel]) begin
      tile_waiting_q  <= 1'b1;
      drain_words_q   <= words;
      drain_filters_q <= filters;
      drain_offset_q  <= index[Filter] * plane + index[OutY] * block_i.out_width + index[OutX];
    end
  end

  assign busy_o        = active || tile_waiting_q;
  assign stall_drain_o = active ? blocked : tile_waiting_q;

  logic unused;
  assign unused = ^{block_i.op, last, drain_last[0]};

  // A second finished tile would overwrite sums that have not been written yet.
  OneTileDrains: assert property (@(posedge clk_i) disable iff (!rst_ni) summed |-> !draining);

endmodule
