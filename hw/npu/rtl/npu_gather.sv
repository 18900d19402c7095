// Collects the SRAM reads of one step. A port that loses its bank retries alone, and the step fires when
// the last is granted. All of the step's words are on the ports in the next cycle.
module npu_gather #(
  parameter int unsigned Ports = 2
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic [Ports-1:0] wanted_i,  // zero while the step may not proceed
  output logic [Ports-1:0] req_o,
  input  logic [Ports-1:0] gnt_i,
  output logic             fire_o
);

  logic [Ports-1:0] granted_q;

  assign req_o  = wanted_i & ~granted_q;
  assign fire_o = wanted_i != '0 && req_o == gnt_i;

  always_ff @(posedge clk_i) begin
    granted_q <= !rst_ni || fire_o ? '0 : granted_q | gnt_i;
  end

endmodule
