#pragma once

// What becomes of `bench`'s results, which are a JSON array of rows.

#include "report.hpp"

namespace heddle::cli {

/// The version of the JSON that --baseline reads back.
constexpr int benchFormat = 1;

/// Marks each device's fastest row of a sweep.
void markBest(Json& results);

/// The results of a saved run. Throws `Error` if the file holds none.
Json readBaseline(const std::string& path);
void addBaseline(Json& results, const Json& baseline);

/// Cells for people to read, the headings first. It leaves out the columns that no row has.
using Table = std::vector<std::vector<std::string>>;
Table tableOf(const Json& results);
std::string toText(const Table& table);

std::string toCsv(const Json& results);

}  // namespace heddle::cli
