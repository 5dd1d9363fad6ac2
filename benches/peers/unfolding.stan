// Poisson counts of a smeared spectrum, under the prior t^(-1/2).
data {
  int I;
  int J;
  matrix[I, J] response;
  array[I] int counts;
}
parameters {
  vector<lower=0>[J] truth;
}
model {
  target += -0.5 * sum(log(truth));
  counts ~ poisson(response * truth);
}
