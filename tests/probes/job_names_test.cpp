#include "probes/runtimes/node/job_names.hpp"

#include <gtest/gtest.h>

namespace loopscope::probes::node {
namespace {

TEST(JobNames, ComeFromTheCategoryAndTheClass) {
  EXPECT_EQ(job_name("crypto", "vtable for node::crypto::DeriveBitsJob<node::crypto::PBKDF2Traits>"),
            "crypto.pbkdf2");
  EXPECT_EQ(job_name("crypto", "DeriveBitsJob<RandomBytesTraits>"), "crypto.randomBytes");
  EXPECT_EQ(job_name("crypto", "DeriveBitsJob<ECDHBitsTraits>"), "crypto.ecdhBits");
  EXPECT_EQ(job_name("crypto", "KeyGenJob<KeyPairGenTraits<EcKeyGenTraits> >"), "crypto.keyPairGen");
  EXPECT_EQ(job_name("zlib", "ZlibStream"), "zlib");
  EXPECT_EQ(job_name("zlib", "BrotliCompressionStream<BrotliEncoderContext>"), "zlib.brotli");
  EXPECT_EQ(job_name("fs.readfile", ""), "fs.readfile");
}

TEST(JobNames, AnAddonsAreThoseOfItsPackage) {
  EXPECT_EQ(addon_name("/app/node_modules/bcrypt/prebuilds/linux-x64/bcrypt.glibc.node"), "bcrypt");
  EXPECT_EQ(addon_name("/app/node_modules/@img/sharp-linux-x64/lib/sharp-linux-x64.node"), "@img/sharp");
  EXPECT_EQ(addon_name("/app/build/Release/resize.node"), "resize");
}

}  // namespace
}  // namespace loopscope::probes::node
