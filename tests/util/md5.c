#include "util/md5.h"

#include <string.h>

#include "support/testing.h"

/* The first three are from RFC 1321. The lengths of the others, whose digests md5sum gave, are
 * those at which the padding changes. */
TEST(known_digests)
{
    char letters[120];
    memset(letters, 'a', sizeof letters);
    assert_string_equal(md5_of(NULL, 0).text, "d41d8cd98f00b204e9800998ecf8427e");
    assert_string_equal(md5_of("abc", 3).text, "900150983cd24fb0d6963f7d28e17f72");
    assert_string_equal(md5_of("message digest", 14).text, "f96b697d7cb7938d525a2f31aaf161d0");
    assert_string_equal(md5_of(letters, 55).text, "ef1772b6dff9a122358552954ad0df65");
    assert_string_equal(md5_of(letters, 56).text, "3b0c8ac703f828b04c6c197006d17218");
    assert_string_equal(md5_of(letters, 64).text, "014842d480b571495a4a0363793f7367");
    assert_string_equal(md5_of(letters, 120).text, "5f61c0ccad4cac44c75ff505e1f1e537");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(known_digests)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
