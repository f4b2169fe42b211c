/* mpiprof for C++11 and later. mpiprof.h says what each call means.
 *
 *     void assemble()
 *     {
 *         MPIPROF_SCOPE("assemble");
 *         ...
 *     }
 *
 * There is nothing to link, apart from -ldl before glibc 2.34. The calls reach libmpiprof.so if it
 * is linked or preloaded, and otherwise do nothing. -DMPIPROF_DISABLE leaves them out. */
#ifndef MPIPROF_HPP
#define MPIPROF_HPP

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>
#if __cplusplus >= 201703L
#include <string_view>
#endif

#include "mpiprof.h"

/* clang-format off */
#define MPIPROF_JOINED(left, right) left##right
#define MPIPROF_JOIN(left, right) MPIPROF_JOINED(left, right)

/* Makes the rest of the block a region. Takes what the constructors of mpiprof::scope take. */
#define MPIPROF_SCOPE(...)                                                                         \
    const ::mpiprof::scope MPIPROF_JOIN(mpiprof_scope_, __COUNTER__){__VA_ARGS__}

/* Makes the rest of the function a region of its name. */
#define MPIPROF_FUNCTION()                                                                         \
    static const ::mpiprof::region mpiprof_this_function(__func__);                                \
    MPIPROF_SCOPE(mpiprof_this_function)

/* The address of one of the C functions, or null. */
#ifdef MPIPROF_DISABLE
#define MPIPROF_VARIANT disabled
#define MPIPROF_FIND(function) static_cast<decltype(&(function))>(nullptr)
#else
#include <dlfcn.h>
#define MPIPROF_VARIANT enabled
#define MPIPROF_FIND(function)                                                                     \
    [] {                                                                                           \
        static void *const address = detail::find(#function);                                      \
        return reinterpret_cast<decltype(&(function))>(address);                                   \
    }()
#endif

/* A guard without a name would end at once. */
#if __cplusplus >= 202002L
#define MPIPROF_GUARD [[nodiscard]]
#else
#define MPIPROF_GUARD
#endif

namespace mpiprof {
inline namespace MPIPROF_VARIANT { /* So that a program may mix files of both kinds. */

namespace detail {

#ifndef MPIPROF_DISABLE
/* Weak symbols would not do: without -fPIE, the linker settles them before any preloading. */
inline void *find(const char *name) noexcept
{
    const int saved_errno = errno;
    void *const address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        dlerror();
    errno = saved_errno;
    return address;
}
#endif

template <class... Parameters, class... Arguments>
inline void call(void (*function)(Parameters...), Arguments... arguments) noexcept
{
    if (function)
        function(arguments...);
}

} // namespace detail

#define MPIPROF_CALL(function, ...) detail::call(MPIPROF_FIND(function), __VA_ARGS__)

/* A name or a text as an argument: any kind of string, or null. It ends at its first NUL. */
class string_ref {
public:
    string_ref(const char *text = nullptr) noexcept : text_(text) {}
    string_ref(const std::string &text) noexcept : text_(text.c_str()) {}
#if __cplusplus >= 201703L
    /* A view need not end with a NUL. Its copy lasts to the end of the caller's statement. */
    struct copy { char text[1024]; copy() noexcept {} };
    string_ref(std::string_view text, copy &&space = {}) noexcept : text_(space.text)
    {
        space.text[text.copy(space.text, sizeof space.text - 1)] = '\0';
    }
#endif
    const char *c_str() const noexcept { return text_; }

private:
    const char *text_;
};

/* Whether the library is loaded. */
inline bool available() noexcept { return MPIPROF_FIND(mpiprof_begin) != nullptr; }

inline void begin(string_ref name) noexcept { MPIPROF_CALL(mpiprof_begin, name.c_str()); }
inline void end(string_ref name) noexcept { MPIPROF_CALL(mpiprof_end, name.c_str()); }
inline void begin(string_ref name, string_ref text) noexcept
    { MPIPROF_CALL(mpiprof_begin_with, name.c_str(), text.c_str()); }
inline void end(string_ref name, string_ref text) noexcept
    { MPIPROF_CALL(mpiprof_end_with, name.c_str(), text.c_str()); }

inline void begin_id(string_ref name, std::uint64_t id, string_ref text = {}) noexcept
    { MPIPROF_CALL(mpiprof_begin_id, name.c_str(), id, text.c_str()); }
inline void end_id(string_ref name, std::uint64_t id, string_ref text = {}) noexcept
    { MPIPROF_CALL(mpiprof_end_id, name.c_str(), id, text.c_str()); }
inline void interval(string_ref name, double begin_s, double end_s, string_ref text = {}) noexcept
    { MPIPROF_CALL(mpiprof_interval, name.c_str(), begin_s, end_s, text.c_str()); }

inline void event(string_ref name, string_ref text = {}) noexcept
    { MPIPROF_CALL(mpiprof_event, name.c_str(), text.c_str()); }
inline void note(string_ref text) noexcept { MPIPROF_CALL(mpiprof_note, text.c_str()); }
inline void value(string_ref name, double number) noexcept
    { MPIPROF_CALL(mpiprof_value, name.c_str(), number); }
inline void phase(string_ref name = {}) noexcept { MPIPROF_CALL(mpiprof_phase, name.c_str()); }

inline void hand_off(string_ref name, std::uint64_t id) noexcept
    { MPIPROF_CALL(mpiprof_hand_off, name.c_str(), id); }
inline void await() noexcept { detail::call(MPIPROF_FIND(mpiprof_await)); }
inline void pick_up(string_ref name, std::uint64_t id) noexcept
    { MPIPROF_CALL(mpiprof_pick_up, name.c_str(), id); }
inline void relay_thread() noexcept { detail::call(MPIPROF_FIND(mpiprof_relay_thread)); }
inline void relay_rank() noexcept { detail::call(MPIPROF_FIND(mpiprof_relay_rank)); }

inline void pause() noexcept { detail::call(MPIPROF_FIND(mpiprof_pause)); }
inline void resume() noexcept { detail::call(MPIPROF_FIND(mpiprof_resume)); }
inline void flush() noexcept { detail::call(MPIPROF_FIND(mpiprof_flush)); }

inline void describe_pair(int begin_number, int end_number, string_ref name) noexcept
    { MPIPROF_CALL(mpiprof_describe_pair, begin_number, end_number, name.c_str()); }
inline void describe_event(int number, string_ref name) noexcept
    { MPIPROF_CALL(mpiprof_describe_event, number, name.c_str()); }
inline void numbered(int number, string_ref text = {}) noexcept
    { MPIPROF_CALL(mpiprof_numbered, number, text.c_str()); }

/* Seconds. The clock also runs without the library. */
inline double now() noexcept
{
    if (const auto function = MPIPROF_FIND(mpiprof_now))
        return function();
    const auto since = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(since).count();
}

/* Empty while nothing is being recorded. */
inline std::string folder()
{
    const auto function = MPIPROF_FIND(mpiprof_folder);
    const char *const path = function ? function() : nullptr;
    return path ? path : "";
}

struct path_region {
    std::string name;
    double time_s;
    std::int64_t count;
};

/* Collective. The longest `most` regions of the critical path. None if the path is not known. */
inline std::vector<path_region> critical_path(int most = 256)
{
    std::vector<path_region> regions;
    if (const auto function = MPIPROF_FIND(mpiprof_critical_path)) {
        std::vector<mpiprof_path_region> found(static_cast<std::size_t>(most > 0 ? most : 0));
        int count = function(found.data(), static_cast<int>(found.size()));
        for (const mpiprof_path_region &one : found)
            if (count-- > 0)
                regions.push_back({one.name, one.time_s, one.count});
    }
    return regions;
}

/* A name that is looked up once, for hot loops. */
class region {
public:
    explicit region(string_ref name) noexcept
    {
        if (const auto function = MPIPROF_FIND(mpiprof_region))
            handle_ = function(name.c_str());
    }
    void enter() const noexcept { MPIPROF_CALL(mpiprof_enter, handle_); }
    void leave() const noexcept { MPIPROF_CALL(mpiprof_leave, handle_); }

private:
    mpiprof_handle handle_ = nullptr;
};

/* Keeps a region open for as long as it lives, however the block is left. */
class scope {
public:
    MPIPROF_GUARD explicit scope(region which) noexcept : region_(which) { region_.enter(); }
    MPIPROF_GUARD explicit scope(string_ref name) noexcept : scope(region(name)) {}
    MPIPROF_GUARD scope(string_ref name, string_ref text) noexcept : region_(name)
        { begin(name, text); }
    ~scope() { region_.leave(); }
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;

private:
    region region_;
};

/* Keeps a pair with an id open. It may overlap others, and be moved to another thread. */
class pair_scope {
public:
    MPIPROF_GUARD pair_scope(string_ref name, std::uint64_t id, string_ref text = {})
        : name_(name.c_str() ? name.c_str() : "(null)"), id_(id) { begin_id(name_, id, text); }
    pair_scope(pair_scope &&other) noexcept
        : name_(std::move(other.name_)), id_(other.id_), open_(other.open_) { other.open_ = false; }
    ~pair_scope()
    {
        if (open_)
            end_id(name_, id_);
    }

private:
    std::string name_;
    std::uint64_t id_;
    bool open_ = true;
};

/* Pauses the rank's recording for as long as it lives. Pauses do not nest. */
class pause_scope {
public:
    MPIPROF_GUARD pause_scope() noexcept { pause(); }
    ~pause_scope() { resume(); }
    pause_scope(const pause_scope &) = delete;
    pause_scope &operator=(const pause_scope &) = delete;
};

} // namespace MPIPROF_VARIANT
} // namespace mpiprof
/* clang-format on */

#undef MPIPROF_CALL
#undef MPIPROF_FIND
#undef MPIPROF_GUARD
#undef MPIPROF_VARIANT

#endif
