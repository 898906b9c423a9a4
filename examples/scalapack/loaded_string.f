      PROGRAM STRING
*
*     A ScaLAPACK program in Fortran 77 that knows nothing of Hoist.
*
*     N equal beads hang in a row on unit springs. A unit force on bead
*     J moves bead I by MIN(I,J). From that flexibility matrix, PDSYEV
*     finds the slowest vibration, and PDGESV the forces that give the
*     sag under gravity. Both answers are known in closed form.
*
*        mpirun -n 4 ./loaded_string
*        mpirun -n 4 hoist run --report ./loaded_string
*
*     That is too little work to open a GPU for, unless HOIST_OPTIONS
*     has offload_min=1024.
*
      IMPLICIT NONE
      INTEGER N, NB, LWORK
      PARAMETER ( N = 1100, NB = 64, LWORK = 100*N )
      DOUBLE PRECISION A( N, N ), B( N ), W( N ), WORK( LWORK ), Z( 1 )
      DOUBLE PRECISION EXACT, WORST
      INTEGER DESCA( 9 ), DESCB( 9 ), IPIV( N+NB )
      INTEGER I, IAM, ICTXT, INFO, MYCOL, MYROW, NPCOL, NPROCS, NPROW
      DOUBLE PRECISION PDLANGE
      EXTERNAL PDLANGE
      SAVE A, WORK
*
*     The grid is as square as the number of processes allows.
*
      CALL BLACS_PINFO( IAM, NPROCS )
      NPROW = 1
      DO 10 I = 2, NPROCS
         IF( I*I.LE.NPROCS .AND. MOD( NPROCS, I ).EQ.0 ) NPROW = I
   10 CONTINUE
      NPCOL = NPROCS / NPROW
      CALL BLACS_GET( -1, 0, ICTXT )
      CALL BLACS_GRIDINIT( ICTXT, 'Row', NPROW, NPCOL )
      CALL BLACS_GRIDINFO( ICTXT, NPROW, NPCOL, MYROW, MYCOL )
      CALL DESCINIT( DESCA, N, N, NB, NB, 0, 0, ICTXT, N, INFO )
      CALL DESCINIT( DESCB, N, 1, NB, 1, 0, 0, ICTXT, N, INFO )
*
*     The lowest frequency belongs to the largest eigenvalue.
*
      CALL FLEX( N, A, DESCA )
      CALL PDSYEV( 'N', 'L', N, A, 1, 1, DESCA, W, Z, 1, 1, DESCA,
     $             WORK, LWORK, INFO )
      IF( INFO.NE.0 ) CALL BLACS_ABORT( ICTXT, 1 )
      EXACT = 2*SIN( 4*ATAN( 1D0 ) / ( 4*N+2 ) )
      IF( IAM.EQ.0 ) WRITE( *, 9999 ) 1 / SQRT( W( N ) ), EXACT
*
*     Gravity pulls on every bead with the force 1.
*
      CALL FLEX( N, A, DESCA )
      DO 20 I = 1, N
         CALL PDELSET( B, I, 1, DESCB, I*( 2*N-I+1 ) / 2D0 )
   20 CONTINUE
      CALL PDGESV( N, 1, A, 1, 1, DESCA, IPIV, B, 1, 1, DESCB, INFO )
      IF( INFO.NE.0 ) CALL BLACS_ABORT( ICTXT, 1 )
      DO 30 I = 1, N
         B( I ) = B( I ) - 1
   30 CONTINUE
      WORST = PDLANGE( 'M', N, 1, B, 1, 1, DESCB, WORK )
      IF( IAM.EQ.0 ) WRITE( *, 9998 ) WORST
*
      CALL BLACS_GRIDEXIT( ICTXT )
      CALL BLACS_EXIT( 0 )
 9999 FORMAT( 'lowest frequency ', F13.11, ', exact ', F13.11 )
 9998 FORMAT( 'largest error in a force ', F8.6 )
      END
*
      SUBROUTINE FLEX( N, A, DESCA )
      IMPLICIT NONE
      INTEGER N, DESCA( 9 ), I, J
      DOUBLE PRECISION A( * )
      DO 20 J = 1, N
         DO 10 I = 1, N
            CALL PDELSET( A, I, J, DESCA, DBLE( MIN( I, J ) ) )
   10    CONTINUE
   20 CONTINUE
      END
