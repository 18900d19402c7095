// Takes each command through load, compute and store, in order. With two slots, one command's transfers overlap
// another's computation, and commands for different units may compute together. Loads go before stores.
module npu_sequencer import npu_pkg::*; (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       command_valid_i,
  input  command_t   command_i,
  output logic       command_taken_o,
  output logic       dma_start_o,
  output tensor_t    dma_tensor_o,
  output buffer_e    dma_buffer_o,
  output logic       dma_slot_o,
  input  logic       dma_busy_i,
  output logic [2:0] unit_start_o,  // these four are indexed by unit_e
  output block_t     unit_block_o[3],
  output logic [2:0] unit_slot_o,
  input  logic [2:0] unit_busy_i,
  output logic       idle_o,
  output logic       stall_slot_o
);

  typedef enum logic [2:0] {
    Free,
    Accepted,
    LoadingInputs,
    LoadingWeights,
    Loaded,
    Computing,
    Computed,
    Storing
  } state_e;

  state_e   state_d[Slots], state_q[Slots];
  command_t commands_q[Slots];
  unit_e    units[Slots];
  logic     load_q, compute_q, store_q;  // the slot that is next for each stage
  logic     loaded, issued, stored;

  for (genvar s = 0; s < Slots; s++) begin : gen_slot
    assign units[s] = unit_of(commands_q[s].block.op);
  end

  assign command_taken_o = command_valid_i && state_q[load_q] == Free;
  assign issued          = state_q[compute_q] == Loaded && !unit_busy_i[units[compute_q]];
  assign stored          = state_q[store_q] == Storing && !dma_busy_i;
  assign unit_start_o    = 3'(issued) << units[compute_q];
  assign idle_o          = state_q[0] == Free && state_q[1] == Free && !command_valid_i;
  assign stall_slot_o    = command_valid_i && !command_taken_o && !dma_busy_i && !dma_start_o && !loaded && !stored;

  always_comb begin
    state_d      = state_q;
    loaded       = 1'b0;
    dma_start_o  = 1'b0;
    dma_tensor_o = commands_q[load_q].inputs;
    dma_buffer_o = BufferInput;
    dma_slot_o   = load_q;

    for (int s = 0; s < Slots; s++) begin
      if (state_q[s] == Computing && !unit_busy_i[units[s]]) state_d[s] = Computed;
    end
    if (issued) state_d[compute_q] = Computing;
    if (stored) state_d[store_q] = Free;

    if (command_taken_o) begin
      state_d[load_q] = Accepted;
    end else if (!dma_busy_i) begin
      if (state_q[load_q] == Accepted) begin
        state_d[load_q] = LoadingInputs;
        dma_start_o     = 1'b1;
      end else if (state_q[load_q] == LoadingInputs && commands_q[load_q].weights.lines != '0) begin
        state_d[load_q] = LoadingWeights;
        dma_start_o     = 1'b1;
        dma_tensor_o    = commands_q[load_q].weights;
        dma_buffer_o    = BufferWeight;
      end else if (state_q[load_q] == LoadingInputs || state_q[load_q] == LoadingWeights) begin
        state_d[load_q] = Loaded;
        loaded          = 1'b1;
      end else if (state_q[store_q] == Computed) begin
        state_d[store_q] = Storing;
        dma_start_o      = 1'b1;
        dma_tensor_o     = commands_q[store_q].results;
        dma_buffer_o     = BufferResult;
        dma_slot_o       = store_q;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      state_q                      <= '{default: Free};
      {load_q, compute_q, store_q} <= '0;
    end else begin
      state_q                      <= state_d;
      {load_q, compute_q, store_q} <= {load_q, compute_q, store_q} ^ {loaded, issued, stored};
    end
    if (command_taken_o) commands_q[load_q] <= command_i;
    if (issued) begin
      unit_block_o[units[compute_q]] <= commands_q[compute_q].block;
      unit_slot_o[units[compute_q]]  <= compute_q;
    end
  end

endmodule
