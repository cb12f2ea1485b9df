#pragma once

#include <functional>

namespace heddle::emulation {

/// Has some other thread call the task, soon.
using Recruiter = std::function<void(std::function<void()> task)>;

/// Calls `work` with 0 to `seats` - 1, here and on the threads that earlier calls left waiting. It recruits those that
/// are missing, and returns when every call has.
void shareWithHelpers(unsigned seats, const std::function<void(unsigned)>& work, const Recruiter& recruit);

}  // namespace heddle::emulation
