// Runs workloads on npu_top:  npu_harness JOBS OUTCOMES [WAVEFORM]
//
// Both files are streams of 32-bit words in the machine's byte order.
//   A job:      command count, DRAM size, cycle limit, the commands, the DRAM's content.
//   An outcome: an Ending, the counters, the DRAM's content.

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <vector>

#include "Vnpu_top.h"
#include "Vnpu_top__Dpi.h"
#include "verilated.h"

#if VM_TRACE_FST
#include "verilated_fst_c.h"
using Waveform = VerilatedFstC;
#elif VM_TRACE
#include "verilated_vcd_c.h"
using Waveform = VerilatedVcdC;
#endif

namespace {

using Words = std::vector<uint32_t>;

enum Ending : uint32_t { kFinished, kHung, kFaulted };

constexpr int kHalfPeriodPs = 500;

Words dram;

bool Read(std::istream &file, Words &words) {
  return bool(file.read(reinterpret_cast<char *>(words.data()), words.size() * sizeof(uint32_t)));
}

void Write(std::ostream &file, const Words &words) {
  file.write(reinterpret_cast<const char *>(words.data()), words.size() * sizeof(uint32_t));
}

// An access outside the workload's memory is a fault, like a failed assertion.
bool InDram(int addr) {
  if (static_cast<size_t>(addr) >= dram.size()) Verilated::gotError(true);
  return static_cast<size_t>(addr) < dram.size();
}

class Testbench {
 public:
  static constexpr size_t kCommandWords = sizeof(Vnpu_top::command_i) / sizeof(uint32_t);

  explicit Testbench([[maybe_unused]] const char *waveform) {
    Verilated::fatalOnError(false);
#if VM_TRACE
    Verilated::traceEverOn(true);
    top_.trace(&waveform_, 99);
    waveform_.open(waveform);
#endif
  }

  Ending Run(const Words &commands, uint32_t cycle_limit) {
    Start();
    size_t next = 0;
    for (uint32_t cycle = 0; cycle < cycle_limit; ++cycle) {
      top_.command_valid_i = next < commands.size();
      top_.command_last_i = next + kCommandWords == commands.size();
      if (top_.command_valid_i) {
        for (size_t i = 0; i < kCommandWords; ++i) top_.command_i[i] = commands[next + i];
        if (top_.command_ready_o) next += kCommandWords;
      }
      const bool done = top_.done_o;
      Tick();
      if (Verilated::gotError()) return kFaulted;
      if (done) {
        Tick();  // so that a waveform shows the end of the pulse
        return kFinished;
      }
    }
    return kHung;
  }

  Words Counters() const { return Words(std::begin(top_.counters_o), std::end(top_.counters_o)); }

 private:
  // Every workload starts from reset, so its cycles do not depend on the one before.
  void Start() {
    top_.command_valid_i = 0;
    top_.start_i = 0;
    top_.rst_ni = 0;
    Tick();
    Verilated::gotError(false);
    Verilated::gotFinish(false);
    top_.rst_ni = 1;
    top_.start_i = 1;
    Tick();
    top_.start_i = 0;
  }

  void Tick() {
    for (const int level : {0, 1}) {
      top_.clk_i = level;
      top_.eval();
#if VM_TRACE
      waveform_.dump(Verilated::time());
#endif
      Verilated::timeInc(kHalfPeriodPs);
    }
  }

  Vnpu_top top_;
#if VM_TRACE
  Waveform waveform_;
#endif
};

}  // namespace

int npu_dram_read(int addr) { return InDram(addr) ? dram[addr] : 0; }

void npu_dram_write(int addr, int data) {
  if (InDram(addr)) dram[addr] = data;
}

int main(int argc, char **argv) {
  if (argc != 3 + VM_TRACE) {
    std::fprintf(stderr, "usage: %s JOBS OUTCOMES%s\n", argv[0], VM_TRACE ? " WAVEFORM" : "");
    return 2;
  }
  std::ifstream jobs(argv[1], std::ios::binary);
  std::ofstream outcomes(argv[2], std::ios::binary);
  Testbench testbench(argv[3]);
  for (Words header(3); Read(jobs, header);) {
    Words commands(header[0] * Testbench::kCommandWords);
    dram.resize(header[1]);
    if (!Read(jobs, commands) || !Read(jobs, dram)) return 1;
    Write(outcomes, {testbench.Run(commands, header[2])});
    Write(outcomes, testbench.Counters());
    Write(outcomes, dram);
  }
  return outcomes.flush() ? 0 : 1;
}
