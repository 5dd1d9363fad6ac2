// The centred one-way model: flat in mu and tau, and 1/sigma.
data {
  int N;
  int J;
  array[N] int group;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[J] theta;
}
model {
  target += -log(sigma);
  theta ~ normal(mu, tau);
  y ~ normal(theta[group], sigma);
}
