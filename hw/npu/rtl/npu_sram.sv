// Three buffers of single-ported banks, interleaved by word. Of the ports that want one bank, the lowest wins.
// Read data arrives a cycle after the grant, and stays on the port until its next read.
module npu_sram import npu_pkg::*; #(
  parameter int unsigned Ports = 2
) (
  input  logic             clk_i,
  input  sram_req_t        req_i  [Ports],
  output logic [Ports-1:0] gnt_o,
  output word_t            rdata_o[Ports],
  output logic             conflict_o
);

  localparam int unsigned Banks = 3 * BanksPerBuffer;
  localparam int unsigned BankBits = $clog2(BanksPerBuffer);
  localparam int unsigned BankWords = Slots * 2 ** $bits(offset_t) / BanksPerBuffer;

  typedef logic [$clog2(Banks)-1:0] bank_t;
  typedef logic [$clog2(Ports)-1:0] port_t;

  bank_t            bank      [Ports];
  port_t            winner    [Banks];
  word_t            bank_rdata[Banks];
  logic [Banks-1:0] taken;

  always_comb begin
    taken      = '0;
    gnt_o      = '0;
    conflict_o = 1'b0;
    for (int b = 0; b < Banks; b++) winner[b] = '0;
    for (int p = 0; p < Ports; p++) begin
      bank[p] = {req_i[p].buffer, req_i[p].offset[BankBits-1:0]};
      if (req_i[p].valid) begin
        if (taken[bank[p]]) begin
          conflict_o = 1'b1;
        end else begin
          taken[bank[p]]  = 1'b1;
          winner[bank[p]] = port_t'(p);
          gnt_o[p]        = 1'b1;
        end
      end
    end
  end

  for (genvar b = 0; b < Banks; b++) begin : gen_bank
    word_t                        words_q[BankWords];
    word_t                        rdata_q;
    logic [$clog2(BankWords)-1:0] index;

    assign index         = {req_i[winner[b]].slot, req_i[winner[b]].offset[$bits(offset_t)-1:BankBits]};
    assign bank_rdata[b] = rdata_q;

    always_ff @(posedge clk_i) begin
      if (taken[b]) begin
        if (req_i[winner[b]].write) words_q[index] <= req_i[winner[b]].wdata;
        else rdata_q <= words_q[index];
      end
    end
  end

  for (genvar p = 0; p < Ports; p++) begin : gen_port
    logic  fresh_q;
    bank_t bank_q;
    word_t held_q;

    assign rdata_o[p] = fresh_q ? bank_rdata[bank_q] : held_q;

    always_ff @(posedge clk_i) begin
      fresh_q <= gnt_o[p];
      bank_q  <= bank[p];
      held_q  <= rdata_o[p];
    end
  end

endmodule
