// Each file under scenarios/ is a test of sessim's reference runtime. This needs, in Cargo.toml:
//
//     [dev-dependencies]
//     sessim = { path = "PATH/TO/sessim" }
//
//     [[test]]
//     name = "scenarios"
//     harness = false
sessim::scenario_tests!(sessim::runtime_subject());
