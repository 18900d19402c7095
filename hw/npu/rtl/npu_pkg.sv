// Sizes and types that the NPU's modules share. docs/npu.md is the specification.
package npu_pkg;

  localparam int unsigned Lanes = 4;  // int8 values in a word
  localparam int unsigned Slots = 2;  // commands in flight, each with its own half of every buffer
  localparam int unsigned BanksPerBuffer = 4;
  localparam int unsigned BurstWords = 16;
  localparam int unsigned DramRowWords = 256;

  typedef logic [Lanes-1:0][7:0] word_t;
  typedef logic [15:0] dim_t;
  typedef logic [11:0] offset_t;  // a word within one slot of one buffer
  typedef logic [23:0] dram_addr_t;

  typedef enum logic [1:0] {
    BufferInput,
    BufferWeight,
    BufferResult
  } buffer_e;

  typedef enum logic [1:0] {
    UnitMac,
    UnitVector,
    UnitPool
  } unit_e;

  typedef enum logic [15:0] {
    OpGemm,
    OpConv,
    OpAdd,
    OpMul,
    OpRelu,
    OpMaxPool,
    OpAvgPool
  } op_e;

  // What a unit computes. The input is channels x height x width words.
  typedef struct packed {
    op_e  op;
    dim_t tile;        // log2 of the input words in a MAC tile: 0 is 4x16, 1 is 8x8 and 2 is 16x4
    dim_t channels;
    dim_t height;
    dim_t width;
    dim_t filters;
    dim_t window;
    dim_t stride;
    dim_t out_height;
    dim_t out_width;
    dim_t shift;       // the MAC's sums are shifted right by this, then saturated
  } block_t;

  // A tensor in DRAM. It starts on a DRAM row, and each of its lines on a burst boundary.
  typedef struct packed {
    dim_t dram_row;
    dim_t lines;
    dim_t line_words;
  } tensor_t;

  typedef struct packed {
    block_t  block;
    tensor_t inputs;
    tensor_t weights;  // no lines if the operation has one operand
    tensor_t results;
  } command_t;

  typedef struct packed {
    logic    valid;
    logic    write;
    buffer_e buffer;
    logic    slot;
    offset_t offset;
    word_t   wdata;
  } sram_req_t;

  typedef struct packed {
    logic       write;
    dram_addr_t addr;
    logic [4:0] words;
  } burst_t;

  // One bit for each counter: it counts the cycles in which its bit is set.
  typedef struct packed {
    logic dma_words;
    logic row_misses;
    logic mac_steps;
    logic stall_latency;
    logic stall_row;
    logic stall_drain;
    logic stall_divider;
    logic stall_bank;
    logic stall_slot;
  } events_t;

  localparam int unsigned Events = $bits(events_t);

  function automatic unit_e unit_of(op_e op);
    unique case (op)
      OpGemm, OpConv:       return UnitMac;
      OpAdd, OpMul, OpRelu: return UnitVector;
      default:              return UnitPool;
    endcase
  endfunction

  function automatic logic [7:0] saturate(int value);
    return value > 127 ? 8'h7f : value < -128 ? 8'h80 : 8'(value);
  endfunction

  function automatic dim_t smaller(dim_t a, dim_t b);
    return a < b ? a : b;
  endfunction

  function automatic sram_req_t sram_read(logic valid, buffer_e buffer, logic slot, offset_t offset);
    return '{valid: valid, write: 1'b0, buffer: buffer, slot: slot, offset: offset, wdata: '0};
  endfunction

  function automatic sram_req_t result_write(logic valid, logic slot, offset_t offset, word_t wdata);
    return '{valid: valid, write: 1'b1, buffer: BufferResult, slot: slot, offset: offset, wdata: wdata};
  endfunction

endpackage
