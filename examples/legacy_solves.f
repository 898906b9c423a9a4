C     Solves -u'' = 2 with zero ends twice, by Cholesky on a dense array
C     and by iteration on compressed rows. The answer is x (1 - x).
C     Fixed form, with no module: link with -lhoist_fortran.
      PROGRAM LEGACY
      IMPLICIT NONE
      INCLUDE 'mpif.h'
      INTEGER N
      PARAMETER (N = 100)
      DOUBLE PRECISION A(N, N), V(3*N), B(N), U(N), H, RESID
      INTEGER IA(N + 1), JA(3*N), I, J, K, ITERS, INFO, IERR
      INTEGER*8 SYSTEM
      SAVE A
      CALL MPI_INIT(IERR)
      H = 1D0/(N + 1)
      K = 1
      DO 20 I = 1, N
         IA(I) = K
         B(I) = 2*H*H
         U(I) = B(I)
         DO 10 J = 1, N
            A(I, J) = 0
            IF (ABS(I - J) .LE. 1) THEN
               A(I, J) = 2 - 3*ABS(I - J)
               JA(K) = J
               V(K) = A(I, J)
               K = K + 1
            END IF
   10    CONTINUE
   20 CONTINUE
      IA(N + 1) = K

      CALL HOIST_DPOSV('Lower', N, 1, A, N, U, N, INFO)
      CALL JUDGE('dense ', INFO, N, U)

      CALL HOIST_DCSR_SETUP(MPI_COMM_SELF, N, IA, JA, V, 'rtol=1e-12',
     &                      SYSTEM, INFO)
      IF (INFO .EQ. 0)
     &   CALL HOIST_DCSR_SOLVE(SYSTEM, B, U, ITERS, RESID, INFO)
      CALL JUDGE('sparse', INFO, N, U)
      CALL HOIST_CSR_FREE(SYSTEM)
      CALL MPI_FINALIZE(IERR)
      END

      SUBROUTINE JUDGE(NAME, INFO, N, U)
      IMPLICIT NONE
      CHARACTER*(*) NAME
      INTEGER INFO, N, I
      DOUBLE PRECISION U(N), X, ERROR
      CHARACTER*200 TEXT
      IF (INFO .LT. 0) THEN
         CALL HOIST_GET_MESSAGE(TEXT)
         WRITE (*, *) TEXT
      END IF
      IF (INFO .NE. 0) STOP 1
      ERROR = 0
      DO 10 I = 1, N
         X = DBLE(I)/(N + 1)
         ERROR = ERROR + ABS(U(I) - X*(1 - X))
   10 CONTINUE
      WRITE (*, '(2A, 1PE9.2)') NAME, ' error:', ERROR
      IF (.NOT. ERROR .LT. 1D-7) STOP 1
      END
