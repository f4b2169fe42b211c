#include "util/command_line.h"

#include <string.h>

#include "support/testing.h"
#include "util/text.h"

static struct pool pool;

/* The arguments are between bars, and each # stands for the secret. */
static struct buffer arguments_of(const char *form, const char *secret)
{
    struct buffer arguments = {0};
    buffer_put(&arguments, "./app", sizeof "./app");
    for (; *form; form++)
        if (*form == '#')
            buffer_put(&arguments, secret, strlen(secret));
        else
            buffer_put(&arguments, *form == '|' ? "" : form, 1);
    buffer_put(&arguments, "", 1);
    return arguments;
}

/* As earlier versions stored it. */
static const char *bare_line(const char *form, const char *secret)
{
    struct buffer arguments = arguments_of(form, secret);
    struct buffer line = {0};
    for (struct cursor in = cursor_over(&arguments); in.left;) {
        buffer_format(&line, "%s", line.size ? " " : "");
        text_as_shell_word(cursor_text(&in), &line);
    }
    const char *text = pool_format(&pool, "%.4096s", buffer_text(&line));
    buffer_free(&line);
    buffer_free(&arguments);
    return text;
}

static const char *line_of(const char *form, const char *secret)
{
    struct buffer arguments = arguments_of(form, secret);
    const char *line = command_line(cursor_over(&arguments), &pool);
    buffer_free(&arguments);
    return line;
}

/* In these, the secret may hold any character. */
static const char *const open_forms[] = {
    "--password=#",
    "--password|#",
    "-password|#",
    "--PASSWORD=#",
    "--db-password|#|--steps|5",
    "--dbPassword=#",
    "--db_passwd|#",
    "PGPASSWORD=#",
    "+db.password=#",
    "-Djavax.keyStorePassword=#",
    "--passphrase|#",
    "--client-secret=#",
    "--secret_key|#",
    "AWS_SECRET_ACCESS_KEY=#",
    "--apikey|#",
    "--api-key=#",
    "--token=#",
    "HF_TOKEN=#",
    "--hftoken=#",
    "--credentials|#",
    "--pass=#",
    "--pwd=#",
    "--pw=#",
    "--key=#",
    "--auth=#",
    "--oauth2=#",
    "--api-keys=#",
    "--cookie=#",
    "--set|db.password=#",
    "--set=password=#",
    "--opt=--password|#",
    "-var|password|#|-in|in.lj",
    "--password|=|#",
    "--password2=#",
    "/password:#",
    "password:#",
    "--args=--password,#",
    "-H|Authorization: #",
    "--header=X-Api-Key: #",
    "Server=db;User Id=me;Password=#",
    "-c|./inner --steps 5 --password #",
    "user[password]=#",
    "-u|me:#",
    "--user=me:#",
    "--proxy-user|me:#",
    "Bearer #",
    "--passWord=#",
    "--APIKey|#",
};

/* In these it has to be escaped, or not look like an option. */
static const char *const closed_forms[] = {
    "--token|#|--steps|5",
    "-key|#",
    "--wandb_api_key|#",
    "--license-key|#",
    "--mca|s3_token|#",
    "--password=|#",
    "password:|#",
    "token|#",
    "--tokens|#",
    "https://#@host/data.h5",
    "--in=s3://#@bucket/key",
    "jdbc:mysql://#@db:3306/x",
    "https://host/x?a=1&token=#&b=2",
    "https://host/x?sv=1&sig=#",
    "s3://b/k?X-Amz-Signature=#&x=1",
    "me:#@host:/data",
    "--db=me:#@tcp(db:3306)/x",
    "{\"user\": \"me\", \"password\": \"#\", \"n\": 1}",
    "{'api_key':'#'}",
    "-c|login(token='#'); run()",
    "host=db password='#' port=1",
    "[\"--token\", \"#\"]",
    "-c|app --token '#' --steps 5",
};

static void assert_hidden(const char *form, const char *secret)
{
    const char *expected = bare_line(form, "REDACTED");
    assert_string_equal(line_of(form, secret), expected);
    assert_string_equal(command_line_cleaned(bare_line(form, secret), &pool), expected);
    assert_string_equal(command_line_cleaned(expected, &pool), expected);
}

static const char *random_text(uint64_t *random, const char *letters, size_t length)
{
    char text[64] = "";
    for (size_t i = 0; i < length; i++)
        text[i] = letters[random_below(random, strlen(letters))];
    return pool_keep(&pool, text);
}

TEST(a_secret_is_hidden_in_each_form_and_the_rest_stays)
{
    uint64_t random = 1;
    for (size_t round = 0; round < 100; round++) {
        const char *wild = random_text(&random, "aZ9 -=:/@&?#;,'\"\\\n$\xc3", 1 + round % 20);
        const char *tame = random_text(&random, "aZ9-_.+%", 1 + round % 20);
        for (size_t i = 0; i < COUNT_OF(open_forms); i++)
            assert_hidden(open_forms[i], pool_format(&pool, "x%s", wild));
        for (size_t i = 0; i < COUNT_OF(closed_forms); i++)
            assert_hidden(closed_forms[i], pool_format(&pool, "x%s", tame));
        const char *login = pool_format(&pool, "me:%s", random_text(&random, "aZ9:/@?#$", 9));
        assert_hidden("--db=postgres://#@db:5432/x|--steps|5", login);
        static const char *const tangles[] = {
            "postgres://me:#@db/x",
            "-c|python -u a.py --password # --url host:80",
            "http://host:80/x --token #",
            "sqlserver://db;password=#",
            "a:b,password=#",
        };
        const char *secret = pool_format(&pool, "Q%sQ", wild);
        for (size_t i = 0; i < COUNT_OF(tangles); i++)
            assert_null(strchr(line_of(tangles[i], secret), 'Q'));
    }
    assert_hidden("--password|#", "--dashes");
    assert_hidden("--password=#", "'a' b");
    assert_hidden("--token|#", "123456");
    assert_hidden("-c|app --password #", "'it'\\''s' rest");
    assert_hidden("{\"password\": \"#\"}", "a\\\", b");
    assert_string_equal(line_of("--auth|-password|#", "x"), "./app --auth REDACTED REDACTED");
}

TEST(a_token_is_known_by_its_form)
{
    static const char *const starts[] = {"hf_", "ghp_", "sk-proj-", "AKIA", "glpat-", "eyJ"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const char *token = pool_format(&pool, "%sMadeUpForThisTest1", starts[i]);
        assert_hidden("#|-t|#|--hub=#", token);
    }
    assert_hidden("--pem|#", "-----BEGIN ANYTHING-----\nabc\n");
}

TEST(ordinary_arguments_stay)
{
    static const char *const forms[] = {
        "-in|pw.in|-var|x|2|-p|4",
        "--max-tokens|512|--tokens=9|--max_token=3|--tokenizer|gpt2",
        "--passes|3|--bypass|cache|--lowpass=20|--keyword=x|--author|me|--monkey=1",
        "--password-file|/home/me/pw|--key-size=16|--secret_path=/a|--auth-method|gss",
        "--use-token|--steps|5",
        "https://host:8080/a/b?x=1&y=2|s3://bucket/run@2",
        "me@host:/data|--user|me|-u|script.py",
        "data/key|100|secret.txt|5|server.key|7",
        "--title|the key result|it's|a b||-",
        "hf_energies_of_all_molecules.dat|-ksp_type|cg",
        "--pin|0-3|--cpu-bind=map_cpu:0,1|\xff\xfe",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_hidden(forms[i], "");
}

TEST(no_part_of_a_secret_is_left_where_a_long_line_is_cut)
{
    for (int padding = 4050; padding < 4100; padding++) {
        const char *form = pool_format(&pool, "%0*d|ftp://me:#@host|--token|#", padding, 0);
        const char *lines[] = {line_of(form, "QQQQQQQQ"),
                               command_line_cleaned(bare_line(form, "QQQQQQQQ"), &pool)};
        for (size_t i = 0; i < COUNT_OF(lines); i++) {
            assert_null(strchr(lines[i], 'Q'));
            assert_in_range(strlen(lines[i]), strlen("./app ..."), 4095);
            assert_string_equal(command_line_cleaned(lines[i], &pool), lines[i]);
        }
    }
}

TEST(any_text_is_taken_as_a_stored_line)
{
    static const char *const pieces[] = {"--", "key", "password", "u", "=", ":", "://", "@", " ",
                                         "'",  "\"",  "\\",       "?", "&", ",", "x",   "/"};
    uint64_t random = 2;
    for (int round = 0; round < 20000; round++) {
        struct buffer text = {0};
        for (uint64_t left = random_below(&random, 12); left; left--)
            buffer_format(&text, "%s", pieces[random_below(&random, COUNT_OF(pieces))]);
        const char *form = pool_format(&pool, "%s|--password=#", buffer_text(&text));
        assert_null(strchr(line_of(form, "Q"), 'Q'));
        assert_true(strlen(command_line_cleaned(buffer_text(&text), &pool)) < 300);
        buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_secret_is_hidden_in_each_form_and_the_rest_stays),
        cmocka_unit_test(a_token_is_known_by_its_form),
        cmocka_unit_test(ordinary_arguments_stay),
        cmocka_unit_test(no_part_of_a_secret_is_left_where_a_long_line_is_cut),
        cmocka_unit_test(any_text_is_taken_as_a_stored_line),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pool_free(&pool);
    return failures;
}
