// Times RooStats' BayesianCalculator on a 95% upper limit with a flat prior on the signal.
// Prints the CPU seconds, then the limit.

#include <RooDataSet.h>
#include <RooMsgService.h>
#include <RooRealVar.h>
#include <RooStats/BayesianCalculator.h>
#include <RooStats/SimpleInterval.h>
#include <RooWorkspace.h>

#include <cstdio>
#include <ctime>
#include <memory>

double limit(double on, double off, double alpha) {
  RooWorkspace w;
  w.factory("Poisson::counting(on[0, 1000], sum::mean(signal[5, 0, 50], background[3, 0, 20]))");
  w.factory(Form("Gamma::expected(background, %g, %g, 0)", off + 0.5, alpha));
  w.factory("PROD::model(counting, expected)");
  w.factory("Uniform::prior(signal)");
  w.var("on")->setVal(on);
  RooArgSet observed(*w.var("on")), interest(*w.var("signal")), nuisance(*w.var("background"));
  RooDataSet data("data", "", observed);
  data.add(observed);

  RooStats::BayesianCalculator calculator(data, *w.pdf("model"), interest, *w.pdf("prior"), &nuisance);
  calculator.SetConfidenceLevel(0.95);
  calculator.SetLeftSideTailFraction(0);
  return std::unique_ptr<RooStats::SimpleInterval>(calculator.GetInterval())->UpperLimit();
}

void roostats_onoff(double on, double off, double alpha) {
  RooMsgService::instance().setGlobalKillBelow(RooFit::FATAL);
  limit(on, off, alpha);  // loads the libraries
  const std::clock_t start = std::clock();
  const double result = limit(on, off, alpha);
  std::printf("%.9g %.9g\n", double(std::clock() - start) / CLOCKS_PER_SEC, result);
}
