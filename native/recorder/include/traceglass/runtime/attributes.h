/* How the runtime's functions are compiled. */
#ifndef TRACEGLASS_ATTRIBUTES_H
#define TRACEGLASS_ATTRIBUTES_H

#define TG_RT_INLINE static inline __attribute__((always_inline, unused))
/* Code that runs rarely is not optimised: most of a user's compile time would go there. */
#ifdef TG_RT_EXTERN
#define TG_RT_RARE __attribute__((noinline, cold))
#elif defined(__clang__)
#define TG_RT_RARE __attribute__((noinline, optnone))
#else
#define TG_RT_RARE __attribute__((noinline, optimize("O0")))
#endif
#define TG_RT_HOT __attribute__((noinline, aligned(64)))
#define TG_RT_COLD TG_RT TG_RT_RARE
#define TG_RT_COLD_API TG_RT_API TG_RT_RARE

#endif
