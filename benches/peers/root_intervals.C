// Times ROOT on shortest 95% intervals for the bins in a file of `passed total` rows.
// Prints the seconds, then the sum of the intervals' widths.

#include <TEfficiency.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <vector>

void root_intervals(const char *path) {
  std::vector<std::pair<double, double>> bins;
  std::ifstream file(path);
  for (double passed, total; file >> passed >> total;) bins.emplace_back(passed, total);

  double low, high, widths = 0;
  TEfficiency::BetaShortestInterval(0.95, 3.5, 4.5, low, high);  // loads the libraries
  const auto start = std::chrono::steady_clock::now();
  for (const auto &[passed, total] : bins) {
    TEfficiency::BetaShortestInterval(0.95, passed + 0.5, total - passed + 0.5, low, high);
    widths += high - low;
  }
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  std::printf("%.9g %.15g\n", spent.count(), widths);
}
