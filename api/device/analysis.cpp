#include "heddle/analysis.hpp"

#include <algorithm>
#include <tuple>

namespace heddle {
namespace {

auto identityOf(const SiteCost& site) {
  return std::tie(site.place.file, site.place.line, site.place.column, site.kind, site.isLocal, site.bytes);
}

}  // namespace

std::span<const std::pair<std::string_view, std::uint64_t Counts::*>> countNames() {
  static constexpr auto names = std::to_array<std::pair<std::string_view, std::uint64_t Counts::*>>(
      {{"global_load_requests", &Counts::globalLoadRequests},
       {"global_load_sectors", &Counts::globalLoadSectors},
       {"global_load_least_sectors", &Counts::globalLoadLeastSectors},
       {"global_store_requests", &Counts::globalStoreRequests},
       {"global_store_sectors", &Counts::globalStoreSectors},
       {"global_store_least_sectors", &Counts::globalStoreLeastSectors},
       {"local_load_requests", &Counts::localLoadRequests},
       {"local_load_conflicts", &Counts::localLoadConflicts},
       {"local_store_requests", &Counts::localStoreRequests},
       {"local_store_conflicts", &Counts::localStoreConflicts},
       {"atomic_requests", &Counts::atomicRequests},
       {"atomic_conflicts", &Counts::atomicConflicts},
       {"branches", &Counts::branches},
       {"divergent_branches", &Counts::divergentBranches},
       {"barriers", &Counts::barriers},
       {"instructions", &Counts::instructions},
       {"active_lanes", &Counts::activeLanes},
       {"half_operations", &Counts::halfOperations},
       {"float_operations", &Counts::floatOperations},
       {"double_operations", &Counts::doubleOperations},
       {"integer_operations", &Counts::integerOperations},
       {"function_operations", &Counts::functionOperations},
       {"matrix_operations", &Counts::matrixOperations}});
  return names;
}

Counts& Counts::operator+=(const Counts& other) {
  for (const auto& [name, count] : countNames()) this->*count += other.*count;
  return *this;
}

bool RequestPattern::isWorseThan(const RequestPattern& other) const {
  if (cost - least != other.cost - other.least) return cost - least > other.cost - other.least;
  return offsets > other.offsets;
}

Counts Analysis::total() const {
  Counts sum;
  for (const SiteCost& site : sites) sum += site.counts;
  return sum;
}

std::vector<LineCost> Analysis::lines() const {
  std::vector<LineCost> all;
  for (const SiteCost& site : sites) {
    if (all.empty() || all.back().place.line != site.place.line || all.back().place.file != site.place.file)
      all.push_back({site.place, {}});
    all.back().counts += site.counts;
  }
  return all;
}

double Analysis::arithmeticIntensity() const {
  return distinctBytes > 0 ? static_cast<double>(total().floatingPointOperations()) / static_cast<double>(distinctBytes)
                           : 0;
}

void Analysis::add(const SiteCost& site) {
  const auto same = std::ranges::lower_bound(sites, identityOf(site), {}, identityOf);
  if (same == sites.end() || identityOf(*same) != identityOf(site)) {
    sites.insert(same, site);
    return;
  }
  same->counts += site.counts;
  same->lanes += site.lanes;
  same->addresses = std::min(same->addresses + site.addresses, SiteCost::mostAddresses);
  if (!site.worst.isWorseThan(same->worst)) return;
  same->worst = site.worst;
  same->rowLength = site.rowLength;
  same->paddedRowLength = site.paddedRowLength;
}

void addAnalysis(std::vector<Analysis>& byKernel, const Analysis& launch) {
  const auto sum = std::ranges::find(byKernel, launch.kernel, &Analysis::kernel);
  if (sum == byKernel.end()) return byKernel.push_back(launch);
  for (const auto count : {&Analysis::launches, &Analysis::workItems, &Analysis::groups, &Analysis::countedGroups,
                           &Analysis::distinctBytes})
    *sum.*count += launch.*count;
  for (const SiteCost& site : launch.sites) sum->add(site);
}

}  // namespace heddle
