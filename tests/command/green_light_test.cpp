// The command never reports success for what it has not done.

#include <csignal>
#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/kernel_run.hpp"
#include "support/sanitizers.hpp"
#include "support/scratch.hpp"

namespace heddle::test {
namespace {

class GreenLight : public testing::Test {
 protected:
  GreenLight() {
    writeScratch("k.cl", R"(kernel void k(global uint* out, ulong steps) {
  out[get_global_id(0) + 1] = 1;
  for (uint x = 1; steps-- > 0;) out[0] = x = x * x + 7;
})");
  }

  static inline const std::string launch = " k.cl --global 1 --arg 'uint[2]=uninit' --arg ulong=0 ";
};

TEST_F(GreenLight, IsNotGivenForAnOptionThatCannotApply) {
  for (const std::string options : {"--seed 3", "--tolerance 1e-3", "--translate", "--unordered out", "--exact",
                                    "--data-seed 3", "--shared-bytes 8"}) {
    const CommandResult result = shell("heddle run" + launch + options);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, mentions({options.substr(0, options.find(' ')), "applies only"}));
  }
  EXPECT_THAT(shell("heddle check" + launch + "--non-finite --skip arithmetic").err, mentions({"applies only"}));
  EXPECT_THAT(shell("heddle exec --kernel k -- true").err, mentions({"--kernel applies only with --check"}));
}

TEST_F(GreenLight, AFailedExpectationSuggestsTheChecks) {
  EXPECT_THAT(shell("heddle run" + launch + "--expect 'out=uint[2]=5'").err, mentions({"`heddle check`"}));
}

TEST_F(GreenLight, FetchingUnwrittenElementsIsAWarning) {
  EXPECT_THAT(shell("heddle check" + launch + "--dump out").err,
              mentions({"warning: the host fetches unwritten elements of 'out': 4 of 8 bytes, from byte 0"}));
}

TEST_F(GreenLight, FindingsSurviveAnInterrupt) {
  if (hasThreadSanitizer) GTEST_SKIP() << "ThreadSanitizer holds the signal back while the kernel runs";
  writeScratch("k.cl", R"(kernel void k(global uint* out, ulong steps) {
  out[get_global_id(0) + 2] = 1;
  printf("%9000d\n", 0);
  for (uint x = 1; --steps > 0;) out[0] = x = x * x + 7;
})");
  const auto interrupt = [](const std::string& options) {
    // The kernel prints more than a buffer holds, so the reader knows that it is past its defect.
    return shell("rm -f pipe; mkfifo pipe; env --default-signal=INT heddle check" + launch + options +
                 " & head -c 1 pipe >/dev/null; kill -INT $!; wait $!");
  };
  const CommandResult text = interrupt("1<>pipe");
  EXPECT_EQ(text.status, 128 + SIGINT);
  EXPECT_THAT(text.err, mentions({"out-of-bounds write", "cut short"}));
  const auto answer = nlohmann::json::parse(interrupt("--json 2<>pipe").out);
  EXPECT_EQ(answer.at("cut_short"), true);
  EXPECT_EQ(answer.at("findings").at(0).at("kind"), "out-of-bounds");
}

}  // namespace
}  // namespace heddle::test
