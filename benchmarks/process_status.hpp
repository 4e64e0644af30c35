// The memory that this process uses, from Linux's /proc.
#pragma once

#include <fstream>
#include <stdexcept>
#include <string>

/// `field` is "VmRSS:" for now, or "VmHWM:" for the peak.
inline double process_status_kib(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size()));
  }
  throw std::runtime_error("/proc/self/status has no " + field);
}
