use_packages(loopscope_probes PRIVATE capstone)
