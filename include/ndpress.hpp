// ndpress for C++17: move-only owners of the handles of ndpress.h, which throw ndpress::Error.
// SPDX-License-Identifier: Apache-2.0
//
// Each member is the C function of that handle and name, and ndpress.h is the manual of both. `handle()` lends the C
// handle, `release()` gives it away, and the explicit constructor takes one over.
#ifndef NDPRESS_HPP
#define NDPRESS_HPP

#if __cplusplus < 201703L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 201703L)
#error "ndpress.hpp needs C++17 or later"
#endif

#include "ndpress/array.hpp"
#include "ndpress/codec.hpp"
#include "ndpress/core.hpp"
#include "ndpress/file.hpp"
#include "ndpress/frame.hpp"
#include "ndpress/graph.hpp"
#include "ndpress/task.hpp"

#endif
