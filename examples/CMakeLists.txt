add_executable(matrix_product matrix_product.cpp)
target_link_libraries(matrix_product PRIVATE heddle::heddle)
add_test(NAME example/matrix_product COMMAND matrix_product ${PROJECT_SOURCE_DIR}/bench/kernels/matmul.cl)
