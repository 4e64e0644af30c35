# One test loads a saved model.
target_link_libraries(test_simplify PRIVATE OnnxDetBuilder::Compiled)
