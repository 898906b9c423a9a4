# Compiles PETSc's tutorials from where they are installed, and registers a test for each.
include(${PROJECT_SOURCE_DIR}/cmake/Tutorials.cmake)
find_petsc_tutorials(Petsc::${default})

if(HOIST_PETSC_TUTORIALS)
  probe_fortran(petscksp Petsc::${default})
endif()

function(add_tutorial folder file)
  get_filename_component(package ${folder} NAME)
  get_filename_component(stem ${file} NAME_WE)
  set(name ${package}_${stem})
  build_tutorial(program ${name} ${HOIST_PETSC_TUTORIALS}/${folder}/tutorials/${file}
                 Petsc::${default})
  add_petsc_test(${name} tutorials.sh ${name} ${program})
endfunction()

foreach(file ex2.c ex2f.F90 ex5.c ex15.c ex22f.F90 ex34.c ex45.c ex50.c ex52.c ex56.c ex79.c
             ex81.c)
  add_tutorial(ksp/ksp ${file})
endforeach()
foreach(file ex5.c ex5f.F90 ex19.c)
  add_tutorial(snes ${file})
endforeach()
foreach(file ex3.c ex46.c ex74.c)
  add_tutorial(ts ${file})
endforeach()
hoist_mark_slow(petsc.ksp_ex56 petsc.snes_ex19)
