mod subject;

sessim::scenario_tests!(subject::subject());
