"""The reference NPU: its RTL, the simulator around it, its recorded results and its fast model."""
