"""Hardware knowledge: devices, analytical models, microbenchmarks, landscapes and the reference NPU."""
