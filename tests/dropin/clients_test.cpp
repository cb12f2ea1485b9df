// Programs from Debian's packages, on the OpenCL driver. docs/opencl.md explains the findings that are accepted here.

#include "support/command.hpp"
#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

TEST(Client, ClinfoMeetsNoError) {
  const CommandResult result = shell("heddle exec -- clinfo");
  EXPECT_THAT(result.out, mentions({"Heddle emulator", "OpenCL 3.0"}));
  EXPECT_THAT(result.out, testing::Not(HasSubstr("<")));
  EXPECT_EQ(result.err, "");
}

TEST(Client, PyOpenClGivesRightResults) {
  const CommandResult result = shell("XDG_CACHE_HOME=$PWD heddle exec --check -- " HEDDLE_PYTHON " '" HEDDLE_SOURCE_DIR
                                     "/tests/dropin/clients/pyopencl_client.py'");
  EXPECT_EQ(result.out, "Heddle\nok\n") << result.err;
  EXPECT_THAT(result.err, mentions({"data race on global 'psc_partial_scan_buffer", "\n4 errors, 0 warnings"}));
}

TEST(Client, BoostComputeSorts) {
  const CommandResult result = shell("heddle exec --check -- compute_sort");
  EXPECT_EQ(result.out, "Heddle\nok\n") << result.err;
  EXPECT_THAT(result.err, mentions({"unwritten value from private 'my_key'", "\n2 errors, 0 warnings"}));
}

TEST(Client, ClBlastPassesItsTestOfAxpy) {
  const CommandResult result = shell("heddle exec --check -- clblast_test_xaxpy");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("36 test(s) passed"));
}

TEST(Client, SomeOfPiglitPasses) {
  const CommandResult result = shell("HEDDLE=$(command -v heddle) '" HEDDLE_SOURCE_DIR
                                     "/scripts/piglit' --check "
                                     "'cl-api-(enqueue-(copy|map|read)|link|compile|retain)|/build/|execute/"
                                     "(get-|local-mem|for-)|builtin-float-(fma|sin)-'");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, testing::Not(HasSubstr("findings")));
}

}  // namespace
}  // namespace heddle::test
