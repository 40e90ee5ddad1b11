#include "base/error.h"

#include <system_error>

namespace drec {
namespace {

std::string_view remedy_for(int code) {
  switch (code) {
    case EFBIG:
      return "; raise the file size limit (ulimit -f)";
    case ENOSPC:
    case EDQUOT:
      return "; free some space, or choose another disk";
    case EMFILE:
      return "; raise the limit of open files (ulimit -n)";
    case ENOMEM:
      return "; free some memory, or raise its limit (ulimit -v)";
    default:
      return "";
  }
}

}  // namespace

Error system_failure(std::string_view doing, int code) {
  return failure("cannot {}: {}{}", doing, std::generic_category().message(code), remedy_for(code));
}

}  // namespace drec
