# Each library and program gets a hidden copy, so that none of it is part of Heddle's interface.
add_library(heddle_os STATIC src/cache_folder.cpp src/ending.cpp src/files.cpp src/process.cpp src/resources.cpp src/socket.cpp)
target_include_directories(heddle_os PUBLIC include)
target_link_libraries(heddle_os PRIVATE heddle_error_headers fmt::fmt)
set_target_properties(heddle_os PROPERTIES CXX_VISIBILITY_PRESET hidden)
