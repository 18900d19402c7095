// The reference NPU with its DRAM channel. The host pulses start_i and queues commands, marking the last.
// done_o pulses when that one's results are in DRAM. Revision B is ShadowAccumulators = 1.
module npu_top import npu_pkg::*; #(
  parameter bit ShadowAccumulators = 1'b0
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        start_i,
  output logic        done_o,
  input  logic        command_valid_i,
  input  logic        command_last_i,
  input  command_t    command_i,
  output logic        command_ready_o,
  output logic [31:0] counters_o[Events+1]  // cycles, then the fields of events_t in order
);

  // SRAM ports, in order of priority.
  localparam int unsigned DmaPort = 0, MacPort = 1, VectorPort = 10, PoolPort = 13, Ports = 15;

  events_t events;

  // Command queue and sequencer

  command_t   command;
  tensor_t    dma_tensor;
  buffer_e    dma_buffer;
  block_t     unit_block[3];
  logic [2:0] queued, unit_start, unit_slot, unit_busy;
  logic       accept, command_taken, dma_start, dma_slot, dma_busy, idle, running_q, closed_q;

  assign command_ready_o = running_q && !closed_q && !queued[2];
  assign accept          = command_valid_i && command_ready_o;
  assign done_o          = running_q && closed_q && idle;

  always_ff @(posedge clk_i) begin
    running_q <= rst_ni && (start_i || (running_q && !done_o));
    closed_q  <= running_q && (closed_q || (accept && command_last_i));
  end

  npu_fifo #(.Width($bits(command_t)), .Depth(4)) u_commands (
    .clk_i, .rst_ni, .push_i(accept), .wdata_i(command_i), .pop_i(command_taken), .rdata_o(command), .count_o(queued)
  );

  npu_sequencer u_sequencer (
    .clk_i, .rst_ni, .command_valid_i(queued != '0), .command_i(command), .command_taken_o(command_taken),
    .dma_start_o(dma_start), .dma_tensor_o(dma_tensor), .dma_buffer_o(dma_buffer), .dma_slot_o(dma_slot),
    .dma_busy_i(dma_busy), .unit_start_o(unit_start), .unit_block_o(unit_block), .unit_slot_o(unit_slot),
    .unit_busy_i(unit_busy), .idle_o(idle), .stall_slot_o(events.stall_slot)
  );

  // Memory

  sram_req_t        sram_req  [Ports];
  word_t            sram_rdata[Ports];
  logic [Ports-1:0] sram_gnt;
  burst_t           burst;
  word_t            dram_rdata;
  logic             burst_valid, beat, last_beat, opening, opening_q;

  npu_sram #(.Ports(Ports)) u_sram (
    .clk_i, .req_i(sram_req), .gnt_o(sram_gnt), .rdata_o(sram_rdata), .conflict_o(events.stall_bank)
  );

  npu_dma u_dma (
    .clk_i, .rst_ni, .start_i(dma_start), .tensor_i(dma_tensor), .buffer_i(dma_buffer), .slot_i(dma_slot),
    .busy_o(dma_busy), .burst_valid_o(burst_valid), .burst_o(burst), .beat_i(beat), .last_beat_i(last_beat),
    .rdata_i(dram_rdata), .sram_o(sram_req[DmaPort])
  );

  npu_dram u_dram (
    .clk_i, .rst_ni, .burst_valid_i(burst_valid), .burst_i(burst), .beat_o(beat), .last_beat_o(last_beat),
    .rdata_o(dram_rdata), .wdata_i(sram_rdata[DmaPort]), .row_miss_o(events.row_misses), .opening_o(opening)
  );

  // Beats reach the DMA a cycle after DRAM serves them, and so does the gap that a row miss leaves.
  always_ff @(posedge clk_i) opening_q <= opening;

  assign events.dma_words     = beat;
  assign events.stall_row     = dma_busy && opening_q;
  assign events.stall_latency = dma_busy && !opening_q && !beat;

  // Compute units

  npu_mac #(.ShadowAccumulators(ShadowAccumulators)) u_mac (
    .clk_i, .rst_ni, .start_i(unit_start[UnitMac]), .block_i(unit_block[UnitMac]), .slot_i(unit_slot[UnitMac]),
    .busy_o(unit_busy[UnitMac]), .sram_o(sram_req[MacPort:VectorPort-1]), .gnt_i(sram_gnt[VectorPort-1:MacPort]),
    .rdata_i(sram_rdata[MacPort:VectorPort-1]), .step_o(events.mac_steps), .stall_drain_o(events.stall_drain)
  );

  npu_vector u_vector (
    .clk_i, .rst_ni, .start_i(unit_start[UnitVector]), .block_i(unit_block[UnitVector]), .slot_i(unit_slot[UnitVector]),
    .busy_o(unit_busy[UnitVector]), .sram_o(sram_req[VectorPort:PoolPort-1]), .gnt_i(sram_gnt[PoolPort-1:VectorPort]),
    .rdata_i(sram_rdata[VectorPort:PoolPort-1])
  );

  npu_pool u_pool (
    .clk_i, .rst_ni, .start_i(unit_start[UnitPool]), .block_i(unit_block[UnitPool]), .slot_i(unit_slot[UnitPool]),
    .busy_o(unit_busy[UnitPool]), .sram_o(sram_req[PoolPort:Ports-1]), .gnt_i(sram_gnt[Ports-1:PoolPort]),
    .rdata_i(sram_rdata[PoolPort:Ports-1]), .stall_divider_o(events.stall_divider)
  );

  // Counters

  logic [Events:0] counted;
  assign counted = {1'b1, events};

  for (genvar c = 0; c <= Events; c++) begin : gen_counter
    always_ff @(posedge clk_i) begin
      if (start_i) counters_o[c] <= '0;
      else if (running_q && counted[Events-c]) counters_o[c] <= counters_o[c] + 1'b1;
    end
  end

  // The DMA has no way to retry an SRAM access.
  DmaAlwaysWins: assert property (@(posedge clk_i) disable iff (!rst_ni) beat |-> sram_gnt[DmaPort]);
  // Results must be in DRAM when the host is told so.
  DoneWhenQuiet: assert property (@(posedge clk_i) disable iff (!rst_ni) done_o |-> !dma_busy && unit_busy == '0);

endmodule
