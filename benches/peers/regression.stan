// A linear regression with flat priors, in the fastest form that Stan offers.
data {
  int<lower=0> N;
  int<lower=0> K;
  matrix[N, K] x;
  vector[N] y;
}
parameters {
  real intercept;
  vector[K] slopes;
  real<lower=0> sigma;
}
model {
  y ~ normal_id_glm(x, intercept, slopes, sigma);
}
