// Textures and surfaces are only declared, so that a file which has them compiles, and a kernel that uses one is
// refused by its name.

#pragma once

using cudaTextureObject_t = unsigned long long;
using cudaSurfaceObject_t = unsigned long long;
using hipTextureObject_t = unsigned long long;
using hipSurfaceObject_t = unsigned long long;

enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
enum { cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D };
constexpr cudaTextureReadMode hipReadModeElementType = cudaReadModeElementType;
constexpr cudaTextureReadMode hipReadModeNormalizedFloat = cudaReadModeNormalizedFloat;

template <class T, int Rank = 1, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture {
  int normalized, filterMode, addressMode[3];
};

#define __FETCH(name)                                                    \
  template <class T, class... Place>                                     \
  __device__ T name(cudaTextureObject_t, Place...);                      \
  template <class T, int Rank, cudaTextureReadMode Mode, class... Place> \
  __device__ T name(const texture<T, Rank, Mode>&, Place...);
#define __SURFACE(name)                                          \
  template <class T, class... Place>                             \
  __device__ T name##read(cudaSurfaceObject_t, Place...);        \
  template <class T, class... Place>                             \
  __device__ void name##read(T*, cudaSurfaceObject_t, Place...); \
  template <class T, class... Place>                             \
  __device__ void name##write(T, cudaSurfaceObject_t, Place...);
__FETCH(tex1D)
__FETCH(tex1Dfetch)
__FETCH(tex1DLayered)
__FETCH(tex2D)
__FETCH(tex2Dgather)
__FETCH(tex2DLayered)
__FETCH(tex2DLod)
__FETCH(tex3D)
__FETCH(texCubemap)
__SURFACE(surf1D)
__SURFACE(surf2D)
__SURFACE(surf3D)
#undef __FETCH
#undef __SURFACE
