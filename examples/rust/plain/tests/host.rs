use sessim::{Host, Provider};

sessim::host_tests!(Host::example(Provider::Codex, "ask"), explore: 20);
