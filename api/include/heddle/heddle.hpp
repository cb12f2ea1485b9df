#pragma once

// All of Heddle's API but the dispatch interface, which is <heddle/backend.hpp>.

#include "heddle/analysis.hpp"
#include "heddle/array.hpp"
#include "heddle/checks.hpp"
#include "heddle/comparison.hpp"
#include "heddle/device.hpp"
#include "heddle/differential.hpp"
#include "heddle/emulator.hpp"
#include "heddle/error.hpp"
#include "heddle/execution_plan.hpp"
#include "heddle/grid.hpp"
#include "heddle/half.hpp"
#include "heddle/kernel_context.hpp"
#include "heddle/matrix.hpp"
#include "heddle/parallel.hpp"
#include "heddle/program.hpp"
#include "heddle/task_graph.hpp"
#include "heddle/worker_grid.hpp"
