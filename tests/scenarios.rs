// Each file under scenarios/ is a test. This needs `sessim` among the dev-dependencies, and:
//
//     [[test]]
//     name = "scenarios"
//     harness = false
sessim::scenario_tests!(sessim::runtime_subject());
