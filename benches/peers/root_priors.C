// Times RooJeffreysPrior for the mean and width of a Gaussian on a finite range.
// Prints the CPU seconds for each point, and ln of the prior at the last point over the first.
#include <RooArgList.h>
#include <RooExtendPdf.h>
#include <RooGaussian.h>
#include <RooJeffreysPrior.h>
#include <RooMsgService.h>
#include <RooRealVar.h>

#include <cmath>
#include <cstdio>
#include <ctime>

void root_priors(int points) {
  RooMsgService::instance().setGlobalKillBelow(RooFit::FATAL);
  RooRealVar x("x", "x", -20, 20), mean("mean", "mean", 0, -5, 5), sd("sd", "sd", 1, 0.5, 5);
  RooRealVar events("events", "events", 100);
  RooGaussian gauss("gauss", "gauss", x, mean, sd);
  RooExtendPdf model("model", "model", gauss, events);
  RooJeffreysPrior prior("prior", "prior", model, RooArgList(mean, sd), RooArgList(x));
  auto at = [&](double share) {
    mean.setVal(2 * share - 1);
    sd.setVal(1 + 2 * share);
    return std::log(prior.getVal());
  };
  // The first call loads the minimiser.
  at(0.5);
  double first = 0, last = 0;
  const std::clock_t start = std::clock();
  for (int i = 0; i < points; ++i) {
    last = at(i / (points - 1.0));
    if (i == 0) first = last;
  }
  std::printf("\n%g %g\n", double(std::clock() - start) / CLOCKS_PER_SEC / points, last - first);
}
