#pragma once

// What becomes of `bench`'s results, which are a JSON array of rows.

#include <heddle/detail/html.hpp>
#include "report.hpp"

namespace heddle::cli {

/// The version of the JSON that --baseline reads back.
constexpr int benchFormat = 1;

/// The times, in ms, between which a row's median may lie for all that its runs can tell.
std::pair<double, double> noiseOf(const Json& row);

/// Whether a row of a sweep gives the right results, as far as is known.
bool isEligible(const Json& row);

/// The rows of a session's records. In a sweep, the fastest eligible one for each device and size is marked as the
/// best, and those within its noise as ties.
Json resultsIn(const Json& records);

/// Cells for people to read, the headings first. It leaves out the columns that no row has.
using detail::Table;
Table tableOf(const Json& results);
std::string toText(const Table& table);

std::string toCsv(const Json& results);

}  // namespace heddle::cli
