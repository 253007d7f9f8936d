#ifndef NDPRESS_TESTS_THROWS_HPP
#define NDPRESS_TESTS_THROWS_HPP

#include <ndpress.hpp>

#include "check.h"

// Whether `call` throws an ndpress::Error with that status, and with `words` in its message.
template <class Call>
bool throws(ndpress_status status, const char *words, Call call) {
    try {
        call();
    } catch (const ndpress::Error &error) {
        return error.status() == status && strstr(error.what(), words);
    }
    return false;
}

#endif
