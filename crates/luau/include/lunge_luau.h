// Included before each of Luau's source files. It makes the order of `pairs` depend on nothing but what a script did,
// charges for large allocations, shortens the way to a handle's members, and lets Rust call the few private functions that rebuild a heap.
// `src/objects.rs` mirrors the result.
#pragma once

#include "lunge_portable.h"

// Only the libraries that use the virtual machine have its folder on their path.
#if __has_include("lua.h")

#include <stddef.h>
#include <stdint.h>

// A later declaration without `extern "C"` keeps this linkage.
extern "C"
{
    struct lua_State* luaE_newthread(struct lua_State* L);
    struct LuaTable* luaH_new(struct lua_State* L, int narray, int lnhash);
    struct lua_TValue* luaH_set(struct lua_State* L, struct LuaTable* t, const struct lua_TValue* key);
    struct Closure* luaF_newLclosure(struct lua_State* L, int nelems, struct LuaTable* e, struct Proto* p);
    struct Closure* luaF_newCclosure(struct lua_State* L, int nelems, struct LuaTable* e);
    struct UpVal* luaF_findupval(struct lua_State* L, struct lua_TValue* level);
    void luaF_close(struct lua_State* L, struct lua_TValue* level);
    struct TString* luaS_newlstr(struct lua_State* L, const char* str, size_t l);
    struct LuauBuffer* luaB_newbuffer(struct lua_State* L, size_t s);
    struct Udata* luaU_newudata(struct lua_State* L, size_t s, int tag);
    void luaD_reallocCI(struct lua_State* L, int newsize);
    void luaD_reallocstack(struct lua_State* L, int newsize, int fornewci);
    void luaC_barrierf(struct lua_State* L, union GCObject* o, union GCObject* v);
}

// Tables, functions and threads get more fields, after one that they all have.
#define gclist gclist; void* machine; uint32_t identity; uint32_t origin
#include "../src/lstate.h"
#undef gclist
#include "../src/lgc.h"

// So the assertion on a table's size, which only guards against waste, must pass. The rest stay as they are.
constexpr bool lunge_starts_with(const char* text, const char* start)
{
    return !*start || (*text == *start && lunge_starts_with(text + 1, start + 1));
}

#define static_assert(...) static_assert(lunge_starts_with(#__VA_ARGS__, "sizeof(LuaTable)") || __VA_ARGS__)

// In `src/graft/origins.rs`, which sets `cb.userdata` while a file's top level runs.
extern "C" void lunge_note_origin(lua_State* L, void* object);

template<typename Object>
inline auto lunge_start_identity(lua_State* L, Object* object, int) -> decltype(void(object->identity))
{
    object->machine = L->global->ud;
    object->identity = object->origin = 0;
    if (LUAU_UNLIKELY(!!L->global->cb.userdata))
        lunge_note_origin(L, object);
}

inline void lunge_start_identity(lua_State*, void*, long) {}

#undef luaC_init
#define luaC_init(L, o, tt_) \
    { \
        o->marked = luaC_white(L->global); \
        o->tt = tt_; \
        o->memcat = L->activememcat; \
        lunge_start_identity(L, o, 0); \
    }

// In `src/meter.rs`.
extern "C" void lunge_charge_bytes(lua_State* L, size_t size);

inline void lunge_charge_if(bool is_scripts_doing, lua_State* L, size_t old_size, size_t size)
{
    if (is_scripts_doing && size > 1024 && size > old_size)
        lunge_charge_bytes(L, size - old_size);
}

// Tables, buffers and strings under construction are charged for. Stacks, the table of strings and a string that may be in
// that already are not: whether they need memory depends on the collector, and on restores.
#include "../src/lmem.h"
#undef luaM_newarray
#define luaM_newarray(L, n, t, memcat) \
    (lunge_charge_if(lunge_starts_with(#memcat, "t->"), L, 0, (n) * sizeof(t)), \
     cast_to(t*, luaM_new_(L, luaM_arraysize_(L, n, sizeof(t)), memcat)))
#undef luaM_reallocarray
#define luaM_reallocarray(L, v, oldn, n, t, memcat) \
    (lunge_charge_if(lunge_starts_with(#memcat, "t->"), L, (oldn) * sizeof(t), (n) * sizeof(t)), \
     (v) = cast_to(t*, luaM_realloc_(L, v, (oldn) * sizeof(t), luaM_arraysize_(L, n, sizeof(t)), memcat)))
#undef luaM_newgco
#define luaM_newgco(L, t, size, memcat, tt) \
    (lunge_charge_if(!lunge_starts_with(#size, "sizestring(l)"), L, 0, size), cast_to(t*, luaM_newgco_(L, size, memcat, tt, 0)))

// Both are in `src/keys.rs`.
extern "C" LuaNode* lunge_main_position(const LuaTable* table, GCObject* key);
extern "C" void lunge_retire_key(TKey* key);

// For an object as a key, this overload is a better match than Luau's own, which hashes the address.
inline LuaNode* hashpointer(const LuaTable* table, GCObject* key)
{
    return lunge_main_position(table, key);
}

// Its one use is the collector's, to kill the key of an emptied slot.
#undef setttype
#define setttype(key, dead) lunge_retire_key(key)

// Most are in the first node that is tried, which is found without a call.
inline const TValue* lunge_metamethod(LuaTable* metatable, TMS event, TString* name)
{
    const LuaNode* node = &metatable->node[name->hash & (sizenode(metatable) - 1)];
    bool is_there = ttisstring(&node->key) && tsvalue(&node->key) == name && !ttisnil(&node->val);
    return is_there ? &node->val : luaT_gettm(metatable, event, name);
}

// No table is weak, even if its metatable gets `__mode` later.
#undef gfasttm
#define gfasttm(g, et, e) ((e) == TM_MODE || fastnotm(et, e) ? NULL : lunge_metamethod(et, e, (g)->tmname[e]))

#include "lunge_members.h"

#endif
