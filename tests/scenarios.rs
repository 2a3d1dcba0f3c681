sessim::scenario_tests!(sessim::runtime_subject());
