// Part of `lunge_luau.h`: short ways to the fields and methods of handles, and to the parts of vectors.
#pragma once

// Luau keeps at hand the metamethods of each tag of full userdata. `src/natives.rs` files those of handles under a spare tag.
inline const lua_UdataDirectAccessData& lunge_of_handles(lua_State* L)
{
    return L->global->udatadirect[2];
}

LUAI_FUNC void luaV_gettable(lua_State* L, const TValue* object, TValue* key, StkId result);
LUAI_FUNC void luaV_callTM(lua_State* L, int arguments, int result);

// The short way to `__index` that Luau keeps for full userdata. The stack has spare slots above a frame's top.
inline void lunge_read_field(lua_State* L, const TValue* handle, const TValue* key, int result)
{
    TValue* call = L->top;
    call[0] = lunge_of_handles(L).indextm;
    call[1] = *handle;
    call[2] = *key;
    L->top = call + 3;
    luaV_callTM(L, 2, result);
}

// For an object in a register, this overload is the better match.
inline void luaV_gettable(lua_State* L, TValue* object, TValue* key, StkId result)
{
    if (ttislightuserdata(object) && isLua(L->ci) && L->top == L->ci->top)
        lunge_read_field(L, object, key, int(result - L->base));
    else
        luaV_gettable(L, static_cast<const TValue*>(object), key, result);
}

#if __has_include("Luau/CodeGen.h")

#include "Luau/Bytecode.h"

// Native code leaves `object.key` and `object:name()` to two functions, unless the object is a plain table. The macros below
// rename Luau's own where they are declared and defined, so that it takes the addresses of these.
namespace Luau::CodeGen
{

const Instruction* general_field(lua_State* L, const Instruction* pc, StkId base, TValue* constants);
const Instruction* general_method(lua_State* L, const Instruction* pc, StkId base, TValue* constants);

// For a name that has an atom, loading turns the instruction into `with_atom`, which keeps half of the next word for itself.
inline const TValue* name_in(const Instruction* pc, LuauOpcode with_atom, const TValue* constants)
{
    return constants + (LUAU_INSN_OP(pc[0]) == with_atom ? LUAU_INSN_AUX_KV16(pc[1]) : pc[1]);
}

inline const Instruction* executeGETTABLEKS(lua_State* L, const Instruction* pc, StkId base, TValue* constants)
{
    const TValue *object = base + LUAU_INSN_B(*pc), *key = name_in(pc, LOP_GETUDATAKS, constants);
    if (ttisvector(object) && tsvalue(key)->len == 1 && unsigned(*svalue(key) - 'x') < 3)
    {
        double part = vvalue(object)[*svalue(key) - 'x'];
        setnvalue(base + LUAU_INSN_A(*pc), part);
        return pc + 2;
    }
    if (!ttislightuserdata(object))
        return general_field(L, pc, base, constants);
    L->ci->savedpc = pc + 2;
    lunge_read_field(L, object, key, LUAU_INSN_A(*pc));
    return pc + 2;
}

inline const Instruction* executeNAMECALL(lua_State* L, const Instruction* pc, StkId base, TValue* constants)
{
    const TValue* object = base + LUAU_INSN_B(*pc);
    if (!ttislightuserdata(object))
        return general_method(L, pc, base, constants);
    // In this order, since the object may be in either register.
    TValue* call = base + LUAU_INSN_A(*pc);
    call[1] = *object;
    call[0] = lunge_of_handles(L).namecalltm;
    L->namecall = tsvalue(name_in(pc, LOP_NAMECALLUDATA, constants));
    return pc + 2;
}

}

#define executeGETTABLEKS(...) general_field(__VA_ARGS__)
#define executeNAMECALL(...) general_method(__VA_ARGS__)

#endif
